-- Formats, joins and splits strings, with growing tables and closures.
local recent, sum = {}, 0
for i = 1, 60000 do
  local parts = {}
  for j = 1, i % 23 + 1 do parts[j] = ("%d:%s"):format(i + j, ("x"):rep(j * 3)) end
  local line = table.concat(parts, ",")
  local fields = {}
  for key, value in line:gmatch("(%d+):(x+)") do fields[key] = function() return #value end end
  recent[i % 4000] = fields
  sum = sum + fields[tostring(i + 1)]()
end
print(sum)
