"""What the baselines are shown before each instruction. None of it comes from a benchmark."""

SENTENCES = (
    "The old bridge was closed for a month while workers replaced its rusty iron railings.",
    "She had never seen the sea before, so we drove to the coast on her tenth birthday.",
    "Most farmers in the valley grow wheat, but a few of them have begun to plant grapes.",
    "After the storm had passed, he went out to see if any of the boats were still afloat.",
)
SCENES = {
    "ladder paint wall stand": "A woman stands on a ladder to paint the wall.",
    "bowl egg crack": "The cook cracks two eggs into a bowl.",
    "leaf pile rake garden boy": "A boy rakes the leaves into a pile in the garden.",
    "bus wait rain umbrella": "People with umbrellas wait for the bus in the rain.",
}
# Each is negative, then positive.
REVIEWS = (
    (
        "The noodles were soggy and the broth was bland.",
        "The noodles were firm and the broth was rich.",
    ),
    ("I will never take my bike to this shop again.", "I will always take my bike to this shop."),
    ("Our waiter was rude to us all evening.", "Our waiter was kind to us all evening."),
    (
        "The rooms aren't clean, and the view is awful.",
        "The rooms are clean, and the view is lovely.",
    ),
    ("Worst haircut that I have had in years!", "Best haircut that I have had in years!"),
    ("Sadly, they took ages to fix my phone.", "Happily, they took minutes to fix my phone."),
)
