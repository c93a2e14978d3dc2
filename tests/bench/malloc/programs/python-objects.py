"""Parses and copies syntax trees, with every object from malloc."""

# env: PYTHONMALLOC=malloc
import ast
import copy

source = "\n".join(
    f"def f{i}(a, b):\n    return [a * {i} + x for x in b if x > {{'k': a}}['k']]"
    for i in range(1500)
)
print(sum(len(ast.dump(copy.deepcopy(ast.parse(source)))) for _ in range(2)))
