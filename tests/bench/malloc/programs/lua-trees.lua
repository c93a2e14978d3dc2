-- Many short-lived trees beside one that lasts.
local function tree(depth)
  if depth == 0 then return {} end
  return {tree(depth - 1), tree(depth - 1)}
end

local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local lasting, sum = tree(16), 0
for depth = 4, 16, 4 do
  for _ = 1, 2 ^ (18 - depth) do sum = sum + size(tree(depth)) end
end
print(sum, size(lasting))
