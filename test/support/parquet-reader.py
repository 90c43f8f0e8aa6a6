"""Answers each line of JSON on standard input with one: the rows that DuckDB or pyarrow reads, or an error."""

import datetime
import json
import math
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
database.execute("SET TimeZone = 'UTC'")


def tagged(value):
    if isinstance(value, bytes):
        return {"$": "bytes", "value": value.hex()}
    if isinstance(value, datetime.date):
        return {"$": "day", "value": value.isoformat()}
    if isinstance(value, int) and abs(value) >= 2**53:
        return {"$": "bigint", "value": str(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"$": "number", "value": json.dumps(value)}
    return value


def values_of(column):
    if not pa.types.is_timestamp(column.type):
        return [tagged(value) for value in column.to_pylist()]
    times = column.cast(pa.timestamp("ms", column.type.tz)).cast(pa.int64()).to_pylist()
    return [None if time is None else {"$": "time", "value": time} for time in times]


for line in sys.stdin:
    request = json.loads(line)
    try:
        table = pa.table(database.sql(request["sql"])) if "sql" in request else pq.read_table(request["folder"])
        rows = [
            {name: value for name, value in zip(table.column_names, row) if value is not None}
            for row in zip(*map(values_of, table.columns))
        ]
        reply = {"rows": rows, "types": {field.name: str(field.type) for field in table.schema}}
    except Exception as error:
        reply = {"error": repr(error)}
    print(json.dumps(reply), flush=True)
