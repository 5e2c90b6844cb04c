"""The main jobs, as forms that one press fills in."""

EXAMPLES: dict[str, list[tuple[str, str]]] = {
    "Headline": [("prompt", "A headline for a shop that mends bikes"), ("chars", "-40")],
    "Product line": [
        ("facts", "name[Brio], type[kettle], material[steel], price[£39]"),
        ("chars", "-120"),
    ],
    "Shorten": [
        ("rewrite", "The meeting that was planned for Monday has been moved to next Friday."),
        ("chars", "-50"),
    ],
    "Make it polite": [("rewrite", "Give me my keys back."), ("prompt", "Make it polite")],
    "Lesson": [
        ("prompt", "A sentence about volcanoes, for children"),
        ("keywords", "lava,erupt"),
        ("words", "10"),
    ],
}
