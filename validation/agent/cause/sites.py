"""Rewrites the user's source in memory, so that each expression shows its value to the tracer.

`scale * load(path)` becomes `T.value(0, T.value(1, scale) * T.result(2, T.callee(2, load)(path)))`, with
the names wrapped too. Unlike a debugger's hook, that also sees what native functions return.
"""

from __future__ import annotations

import ast
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...portable.trace_format import Role

TRACER = "__qualify_tracer__"  # its name among the builtins
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Subscript, ast.JoinedStr)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
# A decorator that compiles a function from its bytecode would refuse the tracer's calls.
_COMPILER = re.compile(r"jit|vectorize|cfunc|stencil|compile|script|tf\.function")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


@dataclass(eq=False)
class Site:
    """An expression, a layer or a node whose values are traced."""

    key: str  # the same in every run, also when lines move
    role: Role
    file: str = ""
    line: int = 0
    name: str = ""  # of a variable, a layer or a node
    package: str = ""  # that does the work of a step which the agent calls
    call_key: str = ""  # as `key`, and the same when only a call's arguments are edited
    operands: list[Site] = field(default_factory=list)
    reads: str = ""  # the variable
    steered_by: list[Site] = field(default_factory=list)  # the tests and loops that decide whether it runs
    is_argument: bool = False
    is_result: bool = False  # of its function
    is_dropped: bool = False  # a call that is a statement
    is_lazy: bool = False  # its operands run later, wherever it is used


@dataclass
class Scope:
    name: str
    variables: set[str]  # none in a module or a class, whose names are shared with attributes
    prefix: str = ""  # tells the variables of a comprehension from those of its function
    is_decorated: bool = False
    parameters: list[str] = field(default_factory=list)


@dataclass
class SiteTable:
    """The sites of all the user's files."""

    sites: list[Site] = field(default_factory=list)
    parameters: list[list[str]] = field(default_factory=list)  # the variables of each function
    assigned_from: defaultdict[str, list[Site]] = field(default_factory=lambda: defaultdict(list))
    assigned_if: defaultdict[str, list[Site]] = field(default_factory=lambda: defaultdict(list))


def _within_scope(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*_FUNCTIONS, ast.Lambda, ast.ClassDef)):
            yield from _within_scope(child)


def _parameters(function: Any) -> list[str]:
    given = function.args
    every = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
    return [parameter.arg for parameter in every if parameter]


def _local_variables(function: ast.AST) -> set[str]:
    names, outer = set(_parameters(function)), set()
    for node in _within_scope(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            outer.update(node.names)
    return names - outer


def _holders(node: ast.expr) -> list[str]:
    """What `a.b[0].c` may change in place: `a` and `a.b`."""
    if isinstance(node, ast.Name):
        return [node.id]
    if not isinstance(node, (ast.Attribute, ast.Subscript)):
        return []
    holders = _holders(node.value)
    if isinstance(node, ast.Attribute) and holders and holders[-1] == ast.unparse(node.value):
        holders.append(f"{holders[-1]}.{node.attr}")
    return holders


def _tell(method: str, *arguments: Any) -> ast.Call:
    function = ast.Attribute(ast.Name(TRACER, ast.Load()), method, ast.Load())
    return ast.Call(function, [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments], [])


class SourceRewriter:
    """Of one file."""

    def __init__(self, table: SiteTable, file: str) -> None:
        self.table, self.file = table, file
        self.scopes = [Scope(file, set())]
        self.tests: list[Site] = []
        self.loops: list[Site] = []
        self._repeats: Counter[tuple[str, ...]] = Counter()

    def rewrite(self, module: ast.Module) -> ast.Module:
        module.body = self._block(module.body)
        return ast.fix_missing_locations(module)

    def _key(self, kind: str, node: ast.AST) -> str:
        # Releases of Python differ in the brackets and quotes that they write.
        parts = (self.scopes[-1].name, kind, re.sub(r"""[\s()'"]""", "", ast.unparse(node)))
        self._repeats[parts] += 1
        return digest(*parts, self._repeats[parts])

    def _site(self, node: Any, role: Role) -> tuple[int, Site]:
        site = Site(self._key(role.value, node), role, self.file, node.lineno)
        site.steered_by = [*self.tests, *self.loops]
        self.table.sites.append(site)
        return len(self.table.sites) - 1, site

    def _variable(self, name: str) -> str:
        owner = next((scope for scope in reversed(self.scopes) if name in scope.variables), None)
        return f"{owner.prefix}{owner.name}:{name}" if owner else name

    def _assign(self, variable: str, sources: list[Site]) -> None:
        self.table.assigned_from[variable] += sources
        self.table.assigned_if[variable] += self.tests

    def _assign_target(self, target: ast.AST, sources: list[Site]) -> None:
        if isinstance(target, ast.Name):
            self._assign(self._variable(target.id), sources)
        elif isinstance(target, ast.Attribute):
            self._assign(target.attr, sources)
        elif isinstance(target, (ast.Tuple, ast.List, ast.Starred)):
            for part in ast.iter_child_nodes(target):
                self._assign_target(part, sources)

    # Each of these returns the rewritten expression, and adds its outermost sites to `into`.

    def _expression(self, node: Any, into: list[Site], *, always: bool = False) -> Any:
        """With `always`, a constant or a display such as `[a, b]` gets a site too."""
        if isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
            return self._parts(node, into)
        if isinstance(node, ast.Call):
            return self._call(node, into)
        if isinstance(node, (ast.Yield, ast.YieldFrom)):
            node.value = node.value and self._returned(node.value, is_yield=True)
            return node
        if isinstance(node, ast.NamedExpr):
            node.value = self._expression(node.value, into, always=True)
            self._assign_target(node.target, into[-1:])
            return node
        hands_on = isinstance(node, (ast.Name, ast.Lambda, ast.List, ast.Tuple, ast.Dict, *_COMPREHENSIONS))
        is_traced = isinstance(node, (ast.Name, ast.Attribute, ast.Lambda, *_OPERATIONS, *_COMPREHENSIONS))
        if not (is_traced or always):
            return self._parts(node, into)
        number, site = self._site(node, Role.VARIABLE if hands_on else Role.OPERATION)
        into.append(site)
        if isinstance(node, ast.Name):
            site.name, site.reads = node.id, self._variable(node.id)
        elif isinstance(node, ast.Lambda):
            self._lambda(node, site)
        elif isinstance(node, _COMPREHENSIONS):
            self._comprehension(node, site)
        else:
            site.reads = site.name = getattr(node, "attr", "")
            self._parts(node, site.operands)
        return ast.copy_location(_tell("value", number, node), node)

    def _parts(self, node: Any, into: list[Site]) -> Any:
        for name, part in ast.iter_fields(node):
            if name == "format_spec":
                continue
            if isinstance(part, list):
                part[:] = [self._expression(p, into) if isinstance(p, ast.expr) else p for p in part]
            elif isinstance(part, ast.expr):
                setattr(node, name, self._expression(part, into))
        return node

    def _call(self, node: ast.Call, into: list[Site]) -> Any:
        number, site = self._site(node, Role.CALL)
        site.call_key, site.line = self._key("callee", node.func), node.func.end_lineno or node.lineno
        into.append(site)
        node.func = ast.copy_location(
            _tell("callee", number, self._expression(node.func, site.operands)), node.func
        )
        arguments: list[Site] = []
        node.args = [self._expression(argument, arguments) for argument in node.args]
        for keyword in node.keywords:
            keyword.value = self._expression(keyword.value, arguments)
        for argument in arguments:
            argument.is_argument = True
        site.operands += arguments
        return ast.copy_location(_tell("result", number, node), node)

    def _comprehension(self, node: Any, site: Site) -> None:
        site.is_lazy, outer_loops = isinstance(node, ast.GeneratorExp), self.loops
        targets = [name for loop in node.generators for name in ast.walk(loop.target)]
        variables = {name.id for name in targets if isinstance(name, ast.Name)}
        own_scope = Scope(self.scopes[-1].name, variables, prefix=site.key)
        self.loops = [*outer_loops]
        for loop in node.generators:
            loop.iter = self._expression(loop.iter, self.loops, always=True)
            if loop is node.generators[0]:  # whose iterable belongs to the scope around it
                self.scopes.append(own_scope)
            self._assign_target(loop.target, self.loops[-1:])
            loop.ifs = [self._expression(test, self.loops) for test in loop.ifs]
        for name in ("key", "value") if isinstance(node, ast.DictComp) else ("elt",):
            setattr(node, name, self._expression(getattr(node, name), site.operands, always=True))
        site.steered_by = [*self.tests, *self.loops]
        self.loops = outer_loops
        self.scopes.pop()

    def _returned(self, node: ast.expr, *, is_yield: bool = False) -> Any:
        sites: list[Site] = []
        rewritten = self._expression(node, sites, always=True)
        for site in sites:
            site.is_result = True
        # A generator, a property or a cache hands its values on without a call that is seen.
        if is_yield or self.scopes[-1].is_decorated:
            self._assign(self.scopes[-1].name.rpartition(".")[2], sites)
        return rewritten

    def _enter_function(self, node: Any, name: str) -> ast.Call:
        """Opens its scope, and returns the call that tells the tracer of its arguments."""
        given, scope = node.args, Scope(f"{self.scopes[-1].name}.{name}", _local_variables(node))
        scope.is_decorated = bool(getattr(node, "decorator_list", ()))
        positional = [*given.posonlyargs, *given.args]
        with_defaults = positional[len(positional) - len(given.defaults) :]
        for parameters, defaults in ((with_defaults, given.defaults), (given.kwonlyargs, given.kw_defaults)):
            for at, parameter in enumerate(parameters):
                if defaults[at]:
                    sources = self.table.assigned_from[f"{scope.name}:{parameter.arg}"]
                    defaults[at] = self._expression(defaults[at], sources, always=True)
        self.scopes.append(scope)
        names = [name for name in _parameters(node) if name not in ("self", "cls")]
        scope.parameters = [self._variable(name) for name in names]
        self.table.parameters.append(scope.parameters)
        return _tell(
            "entered", len(self.table.parameters) - 1, *(ast.Name(name, ast.Load()) for name in names)
        )

    def _lambda(self, node: ast.Lambda, site: Site) -> None:
        self._repeats[self.scopes[-1].name, "lambda"] += 1
        entered = self._enter_function(node, f"lambda{self._repeats[self.scopes[-1].name, 'lambda']}")
        first = len(self.table.sites)
        # `entered` returns None.
        node.body = ast.BoolOp(ast.Or(), [entered, self._returned(node.body)])
        site.operands, site.is_lazy = self.table.sites[first : first + 1], True
        self.scopes.pop()

    # Each of these returns the statements that stand for one.

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        outer_tests, self.tests = self.tests, [*self.tests]
        rewritten = []
        for statement in statements:
            rewritten += [ast.copy_location(own, statement) for own in self._statement(statement)]
        self.tests = outer_tests
        return rewritten

    def _steered(self, statements: list[ast.stmt], tests: list[Site]) -> list[ast.stmt]:
        outer_tests, self.tests = self.tests, [*self.tests, *tests]
        rewritten = self._block(statements)
        self.tests = outer_tests
        return rewritten

    def _statement(self, node: Any) -> list[ast.stmt]:
        if isinstance(node, _FUNCTIONS):
            self._function(node)
        elif isinstance(node, ast.ClassDef):
            self.scopes.append(Scope(f"{self.scopes[-1].name}.{node.name}", set()))
            node.body = self._block(node.body)
            self.scopes.pop()
        elif isinstance(node, ast.Return):
            node.value = node.value and self._returned(node.value)
        elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)) and node.value:
            return self._assignment(node)
        elif isinstance(node, ast.Expr):
            return self._bare_expression(node)
        elif isinstance(node, (ast.If, ast.While)) or type(node).__name__ == "Match":
            self._branches(node)
        elif isinstance(node, (ast.For, ast.AsyncFor)):
            self._loop(node)
        elif isinstance(node, (ast.With, ast.AsyncWith)):
            return self._with(node)
        elif type(node).__name__ in ("Try", "TryStar"):
            self._try(node)
        return [node]

    def _function(self, node: Any) -> None:
        if any(_COMPILER.search(ast.unparse(decorator)) for decorator in node.decorator_list):
            return
        entered = ast.copy_location(ast.Expr(self._enter_function(node, node.name)), node.body[0])
        node.body = self._block(node.body)
        node.body.insert(0 if ast.get_docstring(node) is None else 1, entered)
        self.scopes.pop()

    def _assignment(self, node: Any) -> list[ast.stmt]:
        targets, sources = getattr(node, "targets", None) or [node.target], list[Site]()
        changed = [target for target in targets if isinstance(target, (ast.Subscript, ast.Attribute))]
        holders = [name for target in changed for name in _holders(target.value)]
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            holders.append(node.target.id)
        method = "state" if changed else "argument_state"
        before, after, states = self._states(node, dict.fromkeys(holders, method))
        node.value = self._expression(node.value, sources, always=True)
        for target in targets:
            self._assign_target(target, sources[:1])
            self._expression(target, sources)
        for state in states:
            state.operands += sources
        return [*before, node, *after]

    def _bare_expression(self, node: ast.Expr) -> list[ast.stmt]:
        """A call whose result is dropped is there to change its object or its arguments."""
        holders, call, sites = {}, node.value, list[Site]()
        if isinstance(call, ast.Call):
            arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
            holders = {own.id: "argument_state" for own in arguments if isinstance(own, ast.Name)}
            if isinstance(call.func, ast.Attribute):
                holders |= dict.fromkeys(_holders(call.func.value), "state")
        before, after, states = self._states(node, holders)
        node.value = self._expression(node.value, sites)
        if isinstance(call, ast.Call):
            sites[0].is_dropped = True
        for state in states:
            state.operands += sites
        return [*before, node, *after]

    def _states(self, node: ast.stmt, holders: dict[str, str]) -> tuple[list[Any], list[Any], list[Site]]:
        """The statements that show each holder before and after `node`, and the sites after it."""
        before, after, states = [], [], []
        for name, method in holders.items():
            if name in ("self", "cls"):  # whose attributes are followed one by one
                continue
            variable = name.rpartition(".")[2] if "." in name else self._variable(name)
            earlier_number, earlier = self._site(node, Role.VARIABLE)
            number, state = self._site(node, Role.STATE)
            earlier.name, earlier.reads = name, variable
            state.name, state.operands = name, [earlier]
            # The caller sees what a function does to its argument.
            state.is_result = variable in self.scopes[-1].parameters
            self._assign(variable, [state])
            before.append(ast.Expr(_tell(method, earlier_number, self._loaded(name, node))))
            after.append(ast.Expr(_tell(method, number, self._loaded(name, node))))
            states.append(state)
        return before, after, states

    @staticmethod
    def _loaded(dotted: str, at: ast.stmt) -> ast.expr:
        first, *attributes = dotted.split(".")
        node: ast.expr = ast.Name(first, ast.Load())
        for attribute in attributes:
            node = ast.Attribute(node, attribute, ast.Load())
        return ast.copy_location(node, at)

    def _branches(self, node: Any) -> None:
        tests: list[Site] = []
        may_jump = any(isinstance(part, _JUMPS) for part in _within_scope(node))
        if hasattr(node, "subject"):
            node.subject = self._expression(node.subject, tests)
            for case in node.cases:
                case.body = self._steered(case.body, tests)
        else:
            node.test = self._expression(node.test, tests)
            node.body, node.orelse = self._steered(node.body, tests), self._steered(node.orelse, tests)
        if may_jump:  # so it also decides whether the rest of the block runs
            self.tests += tests

    def _loop(self, node: Any) -> None:
        outer_loops, self.loops = self.loops, [*self.loops]
        node.iter = self._expression(node.iter, self.loops, always=True)
        self._assign_target(node.target, self.loops[-1:])
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        self.loops = outer_loops

    def _with(self, node: Any) -> list[ast.stmt]:
        first = len(self.table.sites)
        for item in node.items:
            sources: list[Site] = []
            item.context_expr = self._expression(item.context_expr, sources)
            if item.optional_vars:
                self._assign_target(item.optional_vars, sources)
        node.body = self._block(node.body)
        return [node, ast.Expr(_tell("caught", first, len(self.table.sites)))]

    def _try(self, node: Any) -> None:
        first = len(self.table.sites)
        node.body = self._block(node.body)
        last = len(self.table.sites)
        calls = [site for site in self.table.sites[first:] if site.role == Role.CALL]
        for handler in node.handlers:
            caught = ast.copy_location(ast.Expr(_tell("caught", first, last)), handler.body[0])
            handler.body = [caught, *self._steered(handler.body, calls)]
        node.orelse, node.finalbody = self._block(node.orelse), self._block(node.finalbody)
