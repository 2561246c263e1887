"""How often a run with no effect would be flagged, for each kind of final message in ../shared/data/claims.

Run: python -m tests.benchmarks.claims_accuracy
"""

from effectspan.claims.reader import read_claim
from tests.support.claims_data import PARTS, flags_by_class, labelled_messages


def share(flags):
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.1%})"


def main():
    for part in PARTS:
        print(part)
        for label, flags in flags_by_class(part).items():
            print(f"  {label:12} flagged: {share(flags)}")
        rows = labelled_messages(part)
        agreed = [read_claim(row["final_message"]) in (row["claim"], row["claim_alt"] or row["claim"]) for row in rows]
        print(f"  same status as a label: {share(agreed)}")


if __name__ == "__main__":
    main()
