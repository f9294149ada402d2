"""From a function's syntax tree to instructions. Helpers are inlined, and constants folded."""

from __future__ import annotations

import ast
import builtins
import inspect
import operator
from collections import ChainMap
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from articulated_sim.engine.compiler.code import INT, Value
from articulated_sim.engine.compiler.flow import UNSET, Flow, Path
from articulated_sim.engine.compiler.numbers import (
    binary,
    compare,
    convert,
    describe,
    fieldwise,
    invert,
    negate,
    select,
    truth,
)
from articulated_sim.engine.compiler.primitives import PRIMITIVES
from articulated_sim.engine.compiler.signatures import call_stage
from articulated_sim.engine.compiler.sources import source
from articulated_sim.engine.compiler.workspace import Grid, Table, Tables, checked, load, row, store
from articulated_sim.engine.physics.language import Kernel

Paths = list[Path]

_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
}
_RESULT = "the result"  # a variable that no kernel can name


class KernelError(Exception):
    """A kernel is not in the dialect. The message starts with the file and the line."""


class _Definition(NamedTuple):
    body: list[ast.stmt]
    signature: inspect.Signature
    locals: frozenset[str]
    constants: ChainMap[str, Any]


@cache
def _functions_in(file: str) -> dict[int, ast.FunctionDef]:
    nodes = (
        node for node in ast.walk(ast.parse(source(file))) if isinstance(node, ast.FunctionDef)
    )
    return {min([node.lineno, *(d.lineno for d in node.decorator_list)]): node for node in nodes}


@cache
def _definition(function: Any) -> _Definition:
    code = function.__code__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    enclosing = {name: cell.cell_contents for name, cell in cells}
    return _Definition(
        _functions_in(code.co_filename)[code.co_firstlineno].body,
        inspect.signature(function),
        frozenset(code.co_varnames),
        ChainMap(enclosing, function.__globals__, vars(builtins)),
    )


@cache
def _assigned_in(loop: ast.stmt) -> list[str]:
    names = (node for node in ast.walk(loop) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _bound(function: Any, *arguments: Any, **keywords: Any) -> dict[str, Any]:
    bound = _definition(function).signature.bind(*arguments, **keywords)
    bound.apply_defaults()
    return dict(bound.arguments)


def expand(flow: Flow, function: Any, *arguments: Any, **keywords: Any) -> Any:
    """Write a function's body at the present point, and return its result."""
    outer, place = flow.variables, flow.code.place
    flow.variables, translator = (
        _bound(function, *arguments, **keywords),
        _Translator(flow, function),
    )
    try:
        result = translator.run()
    except KernelError as error:
        raise KernelError(f"{error}\n  called from {translator.place}") from error.__cause__
    except (TypeError, ValueError, LookupError, AttributeError, NameError) as error:
        raise KernelError(f"{translator.place}: {error}") from error
    flow.variables, flow.code.place = outer, place
    return result


class _Translator(ast.NodeVisitor):
    """One call of one function. Visiting an expression returns its value."""

    def __init__(self, flow: Flow, function: Any) -> None:
        self.flow, self.code, self.definition = flow, flow.code, _definition(function)
        self.file = self.place = function.__code__.co_filename
        self.returns: Paths = []
        self.breaks: Paths = []
        self.continues: Paths = []

    def run(self) -> Any:
        self.statements(self.definition.body)
        return self.result(self.returns + self.yielding(None))

    def generic_visit(self, node: ast.AST) -> Any:
        raise TypeError(f"kernels cannot use `{ast.unparse(node).splitlines()[0]}`")

    def yielding(self, value: Any) -> Paths:
        return [p._replace(variables=p.variables | {_RESULT: value}) for p in self.flow.leave()]

    def result(self, paths: Paths) -> Any:
        """Join paths that each yield a value, and return that."""
        if not self.flow.join(paths):
            raise ValueError("this never returns")
        return self.flow.read(self.flow.variables.pop(_RESULT))

    # Statements

    def statements(self, body: list[ast.stmt]) -> None:
        for statement in body:
            if self.flow.reachable:
                self.place = self.code.place = f"{self.file}:{statement.lineno}"
                self.visit(statement)

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Return(self, node: ast.Return) -> None:
        self.returns += self.yielding(self.visit(node.value) if node.value else None)

    def visit_Break(self, node: ast.Break) -> None:
        self.breaks += self.flow.leave()

    def visit_Continue(self, node: ast.Continue) -> None:
        self.continues += self.flow.leave()

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.visit(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript):
            place = self.element(node.target)
            value = self.operate(node.op, load(self.code, *place), self.visit(node.value))
            store(self.code, *place, value)
        else:
            value = self.operate(node.op, self.visit(node.target), self.visit(node.value))
            self.assign(node.target, value)

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.flow.variables[target.id] = value
        elif isinstance(target, ast.Subscript):
            store(self.code, *self.element(target), value)
        elif isinstance(target, ast.Tuple):
            if len(_fields(value)) != len(target.elts):
                raise ValueError(f"{len(value)} values are given to {len(target.elts)} names")
            for part, field in zip(target.elts, value, strict=True):
                self.assign(part, field)
        else:
            raise TypeError(f"kernels cannot assign to `{ast.unparse(target)}`")

    def element(self, node: ast.Subscript) -> tuple[Table, Any]:
        table, index = self.indexed(node)
        if not isinstance(table, Table):
            raise TypeError(f"{describe(table)} cannot be written to")
        return table, index

    def visit_If(self, node: ast.If) -> None:
        ends = []
        for paths, body in zip(self.branch(node.test), (node.body, node.orelse), strict=True):
            self.flow.join(paths)
            self.statements(body)
            ends += self.flow.leave()
        self.flow.join(ends)

    def branch(self, test: ast.expr) -> tuple[Paths, Paths]:
        """Return the paths on which a test holds, and those on which it fails."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self.branch(test.operand)[::-1]
        if not isinstance(test, ast.BoolOp):
            return self.flow.fork(truth(self.code, self.visit(test)))
        order, decided, undecided = 1 if isinstance(test.op, ast.Or) else -1, [], self.flow.leave()
        for operand in test.values:
            if self.flow.join(undecided):
                done, undecided = self.branch(operand)[::order]
                decided += done
        return (decided, undecided)[::order]  # type: ignore[return-value]

    def turn(self, node: ast.For | ast.While) -> Paths:
        """Write a loop's body once, and return the paths that break out of it."""
        if node.orelse:
            raise TypeError("kernels cannot use `else` after a loop")
        outer, self.breaks, self.continues = (self.breaks, self.continues), [], []
        self.statements(node.body)
        self.flow.join(self.continues + self.flow.leave())
        breaks, (self.breaks, self.continues) = self.breaks, outer
        return breaks

    def repeat(self, names: list[str], turn: Callable[[], Paths]) -> None:
        returns = self.returns

        def afresh() -> Paths:
            self.returns = list(returns)  # without those of a turn that is being written again
            return turn()

        self.flow.loop(names, afresh)

    def visit_While(self, node: ast.While) -> None:
        def turn() -> Paths:
            more, done = self.branch(node.test)
            self.flow.join(more)
            return done + self.turn(node)

        self.repeat(_assigned_in(node), turn)

    def visit_For(self, node: ast.For) -> None:
        if isinstance(node.iter, ast.Call) and self.visit(node.iter.func) is range:
            limits = self.values(node.iter.args)
            self.count(node, *([0, *limits] if len(limits) == 1 else limits))
            return
        breaks = []
        for value in _fields(self.visit(node.iter)):
            if self.flow.reachable:
                self.assign(node.target, value)
                breaks += self.turn(node)
        self.flow.join(breaks + self.flow.leave())

    def count(self, node: ast.For, start: Any, stop: Any, step: Any = 1) -> None:
        code, flow, counter = self.code, self.flow, f"the counter of line {node.lineno}"
        flow.variables[counter], stride = convert(code, start, INT), convert(code, step, INT)
        rises = compare(code, "gt", step, 0)

        def within(index: Any) -> Any:
            below, above = (compare(code, test, index, stop) for test in ("lt", "gt"))
            if isinstance(rises, Value):
                return select(code, rises, below, above)
            return below if rises else above

        def turn() -> Paths:
            index = flow.read(flow.variables[counter])
            more = within(index)
            inside, done = flow.fork(more)
            flow.join(inside)
            flow.facts = flow.facts.union(filter(None, [getattr(entered, "fact", None)]))
            flow.variables[counter] = code.emit(INT, f"add nsw {index}, {stride.name}")
            self.assign(node.target, index)
            return done + self.turn(node)

        convert(code, stop, INT)
        entered = within(start)
        self.repeat([counter, *_assigned_in(node)], turn)

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id in self.definition.locals:
            value = self.flow.read(self.flow.variables.get(node.id, UNSET))
        else:
            value = self.definition.constants.get(node.id, UNSET)
        if value is UNSET:
            raise NameError(f"{node.id!r} has no value here")
        return value

    def values(self, nodes: list[ast.expr]) -> tuple[Any, ...]:
        values: list[Any] = []
        for node in nodes:
            starred = isinstance(node, ast.Starred)
            values += _fields(self.visit(node.value)) if starred else [self.visit(node)]  # type: ignore[attr-defined]
        return tuple(values)

    def visit_Tuple(self, node: ast.Tuple) -> Any:
        return self.values(node.elts)

    def visit_Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        owner = self.visit(node.value)
        if isinstance(owner, Tables):
            return owner.attribute(self.code, node.attr)
        if isinstance(owner, Value | Table | Grid):
            raise AttributeError(f"{describe(owner)} has no field {node.attr!r}")
        return getattr(owner, node.attr)

    def indexed(self, node: ast.Subscript) -> tuple[Any, Any]:
        owner, index = self.visit(node.value), self.visit(node.slice)
        if isinstance(owner, Grid) and isinstance(index, tuple):
            first, index = index
            owner = row(self.code, owner, first)
        return owner, index

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        code, (owner, index) = self.code, self.indexed(node)
        if isinstance(owner, Table):
            return load(code, owner, index)
        if isinstance(owner, Grid):
            return row(code, owner, index)
        if not isinstance(index, Value):
            return _fields(owner)[index]
        index, chosen = checked(code, index, len(_fields(owner))), owner[0]
        for k, field in enumerate(owner[1:], 1):
            chosen = fieldwise(partial(select, code, compare(code, "eq", index, k)), field, chosen)
        return chosen

    def operate(self, operation: ast.operator, a: Any, b: Any) -> Any:
        if not isinstance(operation, ast.MatMult):
            return binary(self.code, _OPERATORS[type(operation)], a, b)
        if not hasattr(a, "__matmul__"):
            raise TypeError(f"@ is not defined for {describe(a)}")
        return expand(self.flow, type(a).__matmul__, a, b)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return self.operate(node.op, self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        code, operand = self.code, self.visit(node.operand)
        if isinstance(node.op, ast.USub):
            return fieldwise(partial(negate, code), operand)
        if isinstance(node.op, ast.UAdd):
            return operand
        return invert(code, truth(code, operand) if isinstance(node.op, ast.Not) else operand)

    def short_circuit(self, operands: list[Callable[[], Any]], *, stop_at: bool) -> Any:
        """Return the first operand whose truth is `stop_at`, or else the last."""
        ends = []
        for operand in operands[:-1]:
            value = operand()
            true, false = self.flow.fork(truth(self.code, value))
            self.flow.join(true if stop_at else false)
            ends += self.yielding(value)
            if not self.flow.join(false if stop_at else true):
                return self.result(ends)
        return self.result(ends + self.yielding(operands[-1]()))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        operands: list[Any] = [partial(self.visit, value) for value in node.values]
        return self.short_circuit(operands, stop_at=isinstance(node.op, ast.Or))

    def visit_Compare(self, node: ast.Compare) -> Any:
        values = [self.visit(node.left)]

        def test(operation: ast.cmpop, right: ast.expr) -> Any:
            values.append(self.visit(right))
            if isinstance(operation, ast.Is | ast.IsNot):
                return operator.is_(*values[-2:]) == isinstance(operation, ast.Is)
            if type(operation) not in _OPERATORS:
                self.generic_visit(node)
            return compare(self.code, _OPERATORS[type(operation)], *values[-2:])

        tests: list[Any] = [partial(test, *p) for p in zip(node.ops, node.comparators, strict=True)]
        return self.short_circuit(tests, stop_at=False)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        ends = []
        for paths, value in zip(self.branch(node.test), (node.body, node.orelse), strict=True):
            if self.flow.join(paths):
                ends += self.yielding(self.visit(value))
        return self.result(ends)

    def visit_Call(self, node: ast.Call) -> Any:
        function, arguments = self.visit(node.func), self.values(node.args)
        keywords = {str(keyword.arg): self.visit(keyword.value) for keyword in node.keywords}
        if isinstance(function, Kernel):
            given = _bound(function.function, *arguments, **keywords)
            return call_stage(self.code, function, tuple(given.values()), self.flow.facts)
        if hasattr(function, "inline"):
            return expand(self.flow, function, *arguments, **keywords)
        if hasattr(function, "_fields") or getattr(function, "__name__", "") == "_replace":
            return function(*arguments, **keywords)
        if function in PRIMITIVES:
            return PRIMITIVES[function](self.code, *arguments, **keywords)
        raise TypeError(
            f"kernels cannot call `{ast.unparse(node.func)}`. Is it marked @inline? "
            "physics/language.py and physics/rotations.py stand in for `math` and NumPy."
        )


def _fields(value: Any) -> tuple[Any, ...]:
    if not isinstance(value, tuple) or isinstance(value, Table | Grid):
        raise TypeError(f"{describe(value)} is given where a tuple is needed")
    return value
