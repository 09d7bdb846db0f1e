"""Usage: splink_peer.py TABLE ANSWER

Clusters a table of people with Splink on one thread, writes each row's id and entity, and prints the CPU
seconds that took, imports aside. The table has the columns id, first_name, surname, dob, birth_place,
postcode_fake, gender and occupation.
"""

import logging
import sys
import time

import duckdb
import pandas as pd
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

BLOCKING = (
    ("first_name", "surname"),
    ("surname", "dob"),
    ("first_name", "dob"),
    ("postcode_fake", "first_name"),
    ("postcode_fake", "surname"),
    ("postcode_fake", "dob"),
    ("dob", "birth_place"),
    ("surname", "birth_place"),
    ("first_name", "birth_place"),
    ("surname", "occupation"),
)
SURE_MATCHES = (("first_name", "surname", "dob"), ("surname", "postcode_fake"), ("dob", "postcode_fake"))
RECALL_OF_SURE_MATCHES = 0.6
PAIRS_SAMPLED = 2_000_000
LEAST_PROBABILITY = 0.99


def entities_of(table: str) -> pd.DataFrame:
    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        blocking_rules_to_generate_predictions=[block_on(*columns) for columns in BLOCKING],
        comparisons=[
            compare.NameComparison("first_name"),
            compare.NameComparison("surname"),
            compare.DateOfBirthComparison("dob", input_is_string=True),
            compare.PostcodeComparison("postcode_fake"),
            compare.ExactMatch("birth_place").configure(term_frequency_adjustments=True),
            compare.ExactMatch("occupation").configure(term_frequency_adjustments=True),
            compare.ExactMatch("gender"),
        ],
    )
    database = DuckDBAPI(duckdb.connect(config={"threads": 1}))
    linker = Linker(pd.read_csv(table, dtype=object), settings, database, set_up_basic_logging=False)
    linker.training.estimate_probability_two_random_records_match(
        [block_on(*columns) for columns in SURE_MATCHES], RECALL_OF_SURE_MATCHES
    )
    linker.training.estimate_u_using_random_sampling(PAIRS_SAMPLED, seed=1)
    for blocking in block_on("first_name", "surname"), block_on("dob", "birth_place"):
        linker.training.estimate_parameters_using_expectation_maximisation(
            blocking, estimate_without_term_frequencies=True
        )
    pairs = linker.inference.predict(threshold_match_probability=LEAST_PROBABILITY)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, LEAST_PROBABILITY)
    return clusters.as_pandas_dataframe().rename(columns={"cluster_id": "entity"})[["id", "entity"]]


if __name__ == "__main__":
    logging.getLogger("splink").setLevel(logging.ERROR)
    started = time.process_time()
    entities_of(sys.argv[1]).to_csv(sys.argv[2], index=False)
    print(time.process_time() - started)
