"""Small changes to a piece of code: an operator, an axis, a constant, a name, a dropped line."""

import ast
import copy

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.Gt, ast.LtE],
    ast.LtE: [ast.GtE, ast.Lt],
    ast.Gt: [ast.Lt, ast.GtE],
    ast.GtE: [ast.LtE, ast.Gt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
PAIRS = ["sum mean", "min max", "minimum maximum", "argmin argmax", "std var", "any all"]
NAMES = {a: b for pair in PAIRS for a, b in (pair.split(), pair.split()[::-1])}


def variants(node):
    """Nodes that could stand in this one's place."""
    if type(node) in OPERATORS:
        return [operator() for operator in OPERATORS[type(node)]]
    match node:
        case ast.Constant(value=bool(value)):
            return [ast.Constant(not value)]
        case ast.Constant(value=int(value)):
            return [ast.Constant(value + 1), ast.Constant(value - 1)]
        case ast.Constant(value=float(value)):
            return [ast.Constant(2 * value or 1.0)]
        case ast.keyword(arg="axis"):
            return [ast.keyword("axis", ast.Constant(None))]
        case ast.UnaryOp(operand=inner) | ast.Attribute(attr="T", value=inner):
            return [inner]
        case ast.Call(func=ast.Attribute(attr="copy", value=inner), args=[]):
            return [inner]
        case ast.Attribute(attr=name) if name in NAMES:
            return [ast.Attribute(node.value, NAMES[name], node.ctx)]
        case ast.Name(id=name) if name in NAMES:
            return [ast.Name(NAMES[name], node.ctx)]
        case ast.Assign() | ast.AugAssign() | ast.If() | ast.Break() | ast.Expr(value=ast.Call()):
            return [ast.Pass()]
    return []


def places(node):
    """(list or node that holds it, index or field) for everything below `node` but signatures."""
    for field, value in ast.iter_fields(node):
        children = enumerate(value) if isinstance(value, list) else [(field, value)]
        for key, child in children:
            if isinstance(child, ast.AST) and not isinstance(child, ast.arguments):
                yield (value if isinstance(value, list) else vars(node)), key
                yield from places(child)


def mutants(code):
    """{the changed line, or "drop: " and the dropped one: the whole changed code}"""
    tree, found = ast.parse(code), {}
    before = ast.unparse(tree).splitlines()
    for holder, key in list(places(tree)):
        original = holder[key]
        for variant in variants(original):
            holder[key] = copy.copy(variant)
            changed = ast.unparse(tree)
            old, new = next(
                pair
                for pair in zip(before, changed.splitlines(), strict=False)
                if len(set(pair)) > 1
            )
            found[f"drop: {old.strip()}" if new.strip() == "pass" else new.strip()] = changed
        holder[key] = original
    return found
