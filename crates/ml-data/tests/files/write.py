"""Writes the files beside it, with pyarrow and openpyxl."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
RENTS = {
    "city": ["Orléans", "a, b", "Orléans", "Nice"],
    "rent": [1200.5, None, -30.0, 7.0],
    "new": [True, False, True, True],
    "from": [date(2024, 1, 2), date(1969, 12, 31), None, date(2024, 2, 29)],
}

for codec in ["snappy", "zstd", "gzip", "lz4"]:
    pq.write_table(
        pa.table(RENTS), HERE / f"rents-{codec}.parquet", compression=codec, row_group_size=3
    )

moment = datetime(2024, 1, 2, 3, 4, 5, 250000, tzinfo=UTC)
types = {
    "small": pa.array([-3, 4], pa.int8()),
    "unsigned": pa.array([2**32 - 1, 0], pa.uint32()),
    "id": pa.array([2**53 + 1, 2**64 - 1], pa.uint64()),
    "single": pa.array([0.5, float("nan")], pa.float32()),
    "money": pa.array([Decimal("-12.34"), None], pa.decimal128(20, 2)),
    "nanos": pa.array([moment, None], pa.timestamp("ns", "UTC")),
    "millis": pa.array([moment, None], pa.timestamp("ms")),
    "clock": pa.array([time(9, 30), time(0, 0)], pa.time64("us")),
    "home": pa.array([{"zip": 7}, None]),
    "tags": pa.array([["a"], []]),
}
pq.write_table(pa.table(types), HERE / "types.parquet", write_statistics=False, store_schema=False)

book = openpyxl.Workbook()
book.active.title = "Cover"
book.active["A1"] = "Exported by a program"
sheet = book.create_sheet("Rents")
sheet["B1"] = "Rents in 2024"
for col, (name, values) in enumerate(RENTS.items(), 2):
    for row, value in enumerate([name, *values], 3):
        sheet.cell(row, col, value)
for row in [["Price\nin EUR", "note"], [1.234, "two\nlines"], [2, "x"], [3, "y"], ["#DIV/0!", "z"]]:
    (book["Faults"] if "Faults" in book else book.create_sheet("Faults")).append(row)
far = book.create_sheet("Far")
for row in range(1, 3100):
    far.cell(row, 1, 1)
far["XFD1048576"] = 1
book.save(HERE / "rents.xlsx")
