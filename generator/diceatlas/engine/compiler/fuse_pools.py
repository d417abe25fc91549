"""Pool fusion: throws each pool only when it is first needed, and only for what is read of it.

A Let of a dice source becomes a ReadPools, and later statements use its readings. Dice that nothing reads are dropped.
"""

from collections.abc import Iterable
from dataclasses import replace

from diceatlas.engine.compiler import ir
from diceatlas.engine.compiler.ir import DiceSource, Expr, Let, PoolOp, Rewriter, Stmt, Var
from diceatlas.maths.pools.operators import UNION


def fuse_pools(statements: list[Stmt]) -> list[Stmt]:
    statements = _fuse_each(statements)
    # What the block defines and has not yet thrown or worked out.
    unknown = ir.defined_by(statements)
    done: list[Stmt] = []
    while statements:
        # The first statement that is not a source. The last never is.
        place = next(index for index, statement in enumerate(statements) if not _sources_in([statement]))
        statement, pending = statements[place], _sources_in(statements[:place])
        is_last = place == len(statements) - 1
        # A source that may fail must get the chance to, even if nothing reads it.
        must_try = is_last or isinstance(statement, ir.Observe)
        due = [name for name, one in pending.items() if name in statement.free_variables or (must_try and one.may_fail)]
        if not due:
            done.append(statement)
            unknown.difference_update(statement.defines)
            statements = [] if is_last else statements[:place] + statements[place + 1 :]
            continue
        first = due[0]
        while earlier := [name for name in pending if name in pending[first].free_variables]:
            first = earlier[0]
        read_pools, statements = _Fusion(statements, place, unknown).fuse(first)
        done.append(read_pools)
        unknown.difference_update(read_pools.sources)
    return done


def _sources_in(statements: Iterable[Stmt]) -> dict[Var, DiceSource]:
    return {let.variable: let.value for let in statements if isinstance(let, Let) and isinstance(let.value, DiceSource)}


def _fuse_each(statements: list[Stmt]) -> list[Stmt]:
    """Merges each `each` with the dice that only it reads, so that those dice are never listed."""
    sources = _sources_in(statements)

    def as_source(pool: Expr) -> DiceSource | None:
        if isinstance(pool, ir.PoolCall) and pool.operator is UNION:
            parts = tuple(part for part in map(as_source, pool.inputs) if part)
            return ir.Together(sources=parts, position=parts[0].position) if len(parts) == len(pool.inputs) else None
        if isinstance(pool, Var) and pool in sources and ir.times_read(pool, statements) == 1:
            return sources[pool]
        return None

    for index, let in enumerate(statements):
        if isinstance(let, Let) and isinstance(each := let.value, ir.Each) and (source := as_source(each.pool)):
            statements[index] = replace(let, value=replace(each, pool=source))
            return _fuse_each([one for one in statements if each.pool.free_variables.isdisjoint(one.defines)])
    return statements


class _Fusion:
    """Makes one ReadPools: of one source, the others that are read together with it, and all their readings."""

    def __init__(self, statements: list[Stmt], place: int, unknown: set[Var]) -> None:
        self._statements = statements
        observes = (index for index, statement in enumerate(statements) if isinstance(statement, ir.Observe))
        # A later source may be thrown now, unless a `given` between may be what keeps it from failing.
        safe_before = max(place, next(observes, len(statements)))
        self._ready = _sources_in(
            statement
            for index, statement in enumerate(statements)
            if not statement.free_variables & unknown and (index < safe_before or not statement.may_fail)
        )
        self._known = ir.free_variables_of(statements) - unknown
        self._readings: dict[Expr, Var] = {}

    def fuse(self, first: Var) -> tuple[ir.ReadPools, list[Stmt]]:
        """The ReadPools, and the other statements as they are once they use its readings."""
        group = [first]
        while True:
            self._readings.clear()
            self._rewrite = Rewriter(group, self._replacement)
            rest = [self._rewrite.inside(one) for one in self._statements if set(group).isdisjoint(one.defines)]
            read = ir.free_variables_of(self._readings)
            if not (others := [name for name in self._ready if name in read and name not in group]):
                break
            group += others
        read_pools = ir.ReadPools(
            sources={name: self._ready[name] for name in group},
            readings={variable: reading for reading, variable in self._readings.items()},
            position=self._ready[first].position,
        )
        return read_pools, rest

    def _is_known(self, exprs: Iterable[Expr], face: Var | None = None) -> bool:
        """Whether they can be worked out before the throw."""
        return all(not expr.is_random and expr.free_variables - {face} <= self._known for expr in exprs)

    def _can_read(self, expr: Expr, *, die_by_die: bool = False) -> bool:
        """Whether a pool or a reading follows from the sources' dice by pool operations alone."""
        if expr in self._ready or self._is_known([expr]):
            return True
        if isinstance(expr, ir.If):
            return self._is_known(expr.conditions) and all(
                self._is_pool(value) and self._can_read(value, die_by_die=die_by_die) for value in expr.values
            )
        if not isinstance(expr, PoolOp) or (die_by_die and not expr.is_die_by_die):
            return False
        return self._is_known(expr.parameters, expr.face if isinstance(expr, ir.PerDie) else None) and all(
            self._can_read(pool, die_by_die=die_by_die) for pool in expr.pools
        )

    def _is_pool(self, expr: Expr) -> bool:
        """Whether it is a pool. One that reads no source may pass for one, as it is known anyway."""
        if isinstance(expr, ir.If):
            return all(map(self._is_pool, expr.values))
        if isinstance(expr, PoolOp):
            return expr.gives_pool
        return expr in self._ready or not expr.free_variables & self._ready.keys()

    def _joining_key(self, expr: Expr) -> object:
        """A key that is shared by the scores that can be added up as one reading. None for anything else.

        Each must score every die alone, and one sweep cannot have both numbers and symbols among its faces.
        """
        if not isinstance(expr, ir.Score | ir.Total) or expr.may_fail:
            return None
        if not self._can_read(expr, die_by_die=True) or self._is_known([expr]):
            return None
        sources = expr.free_variables & self._ready.keys()
        return "numbers" if any(isinstance(self._ready[name], ir.TermDice) for name in sources) else frozenset(sources)

    def _as_reading(self, expr: Expr) -> Expr:
        variable = self._readings.setdefault(expr, Var())
        return ir.Unwrap(operand=variable) if expr.may_fail else variable

    def _replacement(self, expr: Expr) -> Expr | None:
        if not isinstance(expr, ir.Linear):
            return self._as_reading(expr) if not expr.is_random and self._can_read(expr) else None
        # Scores that are only added up are one score, as successes less failures are.
        keys = list(map(self._joining_key, expr.operands))
        if not (joined := next((key for key in keys if key and keys.count(key) > 1), None)):
            return None
        terms = list(zip(expr.terms, keys, strict=True))
        net = self._as_reading(ir.linear(term for term, key in terms if key == joined))
        others = ir.linear((term for term, key in terms if key != joined), position=expr.position)
        return ir.linear([(1, net), (1, self._rewrite(others))], expr.offset, position=expr.position)
