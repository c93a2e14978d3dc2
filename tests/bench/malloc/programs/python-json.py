"""Writes and reads JSON. Python keeps its small objects in mappings of its own."""

import json

total = 0
for page in range(12):
    rows = [
        {"id": i, "text": "word " * (i % 400), "scores": list(range(i % 150))} for i in range(4000)
    ]
    total += sum(len(row["text"]) for row in json.loads(json.dumps(rows))) + page
print(total)
