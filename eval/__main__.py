"""`python -m ctrlgen.eval PAGE` writes one results page. It runs from a clone of the repository."""

if __name__ == "__main__":
    from ctrlgen.eval.pages.command import main

    raise SystemExit(main())
