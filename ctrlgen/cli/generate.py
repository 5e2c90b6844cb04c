"""Write text, one sample a line."""

import argparse
import json
import sys

from ctrlgen.cli.options import add_model, add_settings, settings_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="NAME[@WEIGHT]=VALUE",
        help="a requirement, such as length=20; repeat it to compose (see `ctrlgen controls`)",
    )
    parser.add_argument("-n", type=int, default=5, help="how many samples (default: 5)")
    parser.add_argument("--seed", type=int, help="default: drawn, and noted on stderr")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    add_model(parser)
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from ctrlgen.lm import DiffusionLM, fresh_seed

    lm = DiffusionLM.from_pretrained(args.model, args.device)
    seed = fresh_seed() if args.seed is None else args.seed
    samples = lm.stream([args.control], args.n, seed, **settings_of(args))
    if args.seed is None:
        print(f"seed {seed}", file=sys.stderr)
    for sample in tqdm(samples, total=args.n, unit="sample", leave=False, disable=None):
        tqdm.write(json.dumps(sample.to_dict(), ensure_ascii=False) if args.json else sample.text)
        sys.stdout.flush()
        for verdict in sample.controls:
            if not verdict.satisfied:
                missed = "missed" if verdict.exact else "probably missed"
                tqdm.write(f"sample {sample.index} {missed} {verdict.spec}", sys.stderr)
    return 0
