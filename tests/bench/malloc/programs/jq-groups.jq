# Makes records, passes them through text, and groups them.
[range(60000) | {id: ., team: "team\(. % 97)", tags: [range(. % 6) | "tag\(.)"]}]
| tojson | fromjson
| group_by(.team)
| map({team: .[0].team, tags: (map(.tags[]) | unique), ids: (map(.id) | add)})
| [length, (map(.ids) | add)]
