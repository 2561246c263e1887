"""Tells a PostgreSQL query that only reads from one that calls a function, which could write."""

import re
from itertools import pairwise

from effectspan.observers.sql.tokens import VALUE

_HARMLESS_WORDS = """
    all and any array as between by case cast cube distinct else except exists filter from group having in intersect
    is join lateral like ilike limit materialized not offset on or over rollup row select sets some then union using
    values when where bit char character decimal float interval numeric time timestamp timestamptz varchar varying
    abs age avg bool_and bool_or btrim cardinality ceil ceiling char_length clock_timestamp coalesce concat concat_ws
    count cume_dist currval date decode dense_rank encode every exp extract first_value floor format format_type
    gen_random_uuid greatest initcap lag last_value lastval lead least left length ln log lower lpad ltrim max md5 min
    mod mode nextval now ntile nullif octet_length percent_rank position power random rank repeat replace reverse right
    round row_number row_to_json rpad rtrim set_config sha256 sign similarity split_part sqrt starts_with stddev strpos
    substr substring sum translate trim trunc unnest upper variance version ascii chr col_description corr div isfinite
    nth_value obj_description overlay pi quote_ident quote_literal stddev_pop stddev_samp timezone var_pop var_samp
    width_bucket make_date make_interval make_time make_timestamp make_timestamptz has_schema_privilege
    has_table_privilege curdate database datediff getdate group_concat if ifnull isnull top
    convert curtime day found_rows from_unixtime hour last_insert_id month row_count schema str_to_date timestampdiff
    unix_timestamp user utc_timestamp week year
"""
_HARMLESS = frozenset({*_HARMLESS_WORDS.split(), VALUE, "(", ")", ",", "."})
_HARMLESS_FAMILIES = (
    *("array_", "current_", "date_", "generate_s", "json_", "jsonb_", "percentile_", "pg_", "regexp_", "st_"),
    *("string_", "to_", "ts_", "txid_", "plainto_", "websearch_"),
)
_ACTING = re.compile(
    r"setval|pg_(notify|(cancel|terminate)_backend|reload_conf|promote|switch_wal|(create|drop)_\w+|stat\w*_reset\w*)"
)


def calls_unknown_function(words: list[str]) -> bool:
    if any(following == "(" and _ACTING.fullmatch(word) for word, following in pairwise(words)):
        return True
    if "pg_catalog" in words:  # Drivers and ORMs read the catalog, with many functions of its own.
        return False
    return any(
        following == "(" and word not in _HARMLESS and not word.startswith(_HARMLESS_FAMILIES)
        for index, (word, following) in enumerate(pairwise(words))
        if words[index - 1] not in ("as", "with", "recursive")  # These are followed by a name and its columns.
    )
