"""A dice term and its operators, in our notation: as plain modifiers where they will do, and else as pool functions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diceatlas.dialects.amounts import CannotCountError, UnreadableError
from diceatlas.language.normal_form import Condition

_MOST_FACES_LISTED = 1000
_REROLL, _EXPLODE, _PICK = 1, 2, 3


class FaceSet(NamedTuple):
    """The faces that meet any of some conditions."""

    conditions: Sequence[Condition]

    def holds(self, face: int) -> bool:
        return any(condition.holds(face) for condition in self.conditions)

    @property
    def test(self) -> str:
        return " or ".join(f"face {one.sign} {one.value}" for one in self.conditions)

    def as_one(self, faces: Sequence[int]) -> Condition | None:
        """One condition that picks the same faces of this die, if there is one."""
        if len(self.conditions) == 1:
            return self.conditions[0]
        chosen = [face for face in faces if self.holds(face)]
        options = (Condition(sign, chosen[end]) for sign, end in (("<=", -1), (">=", 0), ("=", 0))) if chosen else ()  # type: ignore[arg-type]
        return next((one for one in options if all(one.holds(face) == self.holds(face) for face in faces)), None)


def custom_die(faces: Sequence[int]) -> str:
    if len(faces) > _MOST_FACES_LISTED:
        raise CannotCountError(f"This can be counted only on dice of up to {_MOST_FACES_LISTED:,} sides.")
    return "d{" + ",".join(map(str, faces)) + "}"


class TermBuilder:
    """A dice term that is being translated, one operator at a time.

    `count` is None where it is rolled. `faces` is empty for a group of totals, or where the sides are rolled.
    """

    def __init__(self, text: str, count: int | None, die: str, faces: Sequence[int], names: Iterator[str]) -> None:
        self.text, self.size, self.die, self.faces, self._names = text, count, die, faces, names
        # How far along our own order of modifiers the term is; None once it is no longer a plain term.
        self._stage: int | None = 0 if die else _EXPLODE
        self.has_odd_count = False
        self._rerolls, self._first_size = "", count
        self._sum: tuple[str, str] | None = None

    @property
    def total(self) -> str:
        """Added dice are counted exactly as a sum, and only approximately as a pool."""
        return self._sum[1] if self._sum and self._sum[0] == self.text else self.text

    def _modify(self, stage: int, modifier: str) -> bool:
        if self._stage is None or self._stage > stage or self._stage == stage < _PICK:
            return False
        self.text, self._stage = self.text + modifier, stage
        return True

    def _becomes(self, text: str) -> None:
        self.text, self._stage = text, None

    def forget_modifiers(self) -> None:
        """Marks it as no plain term, so that nothing is written onto its end."""
        self._stage = None

    def _named(self, template: str) -> None:
        """A name for the dice, for an operator that reads the same throw twice."""
        name = next(self._names)
        self._becomes(f"(let {name} = {self.text}; {template.replace('$', name)})")

    def end(self, place: int) -> Condition:
        """The lowest face, or the highest."""
        return Condition("=", self._known_faces()[place])

    def _known_faces(self) -> Sequence[int]:
        if not self.faces:
            raise CannotCountError("This operator needs dice with a fixed number of sides.")
        return self.faces

    def reroll(self, chosen: FaceSet, *, once: bool) -> None:
        faces = self._known_faces()
        others = [face for face in faces if not chosen.holds(face)]
        if len(others) == len(faces):
            raise UnreadableError("No face of this die would be rerolled. Name one of its faces.")
        if not others and not once:
            raise UnreadableError("Every face would be rerolled, without end. Name fewer.")
        if (one := chosen.as_one(faces)) and self._stage == 0:
            self._rerolls = f"{'ro' if once else 'rr'}{one.sign}{one.value}"
            self._modify(_REROLL, self._rerolls)
        elif self._stage == 0 and not once:
            self.text = self.text.removesuffix(self.die) + custom_die(others)
            self._stage, self._rerolls = _REROLL, "by its faces"
        else:
            self._becomes(
                f"each({self.text}, if {chosen.test} then 1{self.die if once else custom_die(others)} else face)"
            )

    def reroll_some(self, chosen: FaceSet, most: int) -> None:
        """Rerolls, once, the first so many dice that qualify."""
        faces = [face for face in self._known_faces() if chosen.holds(face)]
        if not faces or (self.size is not None and self.size <= most):
            self.reroll(chosen, once=True)
            return
        if faces[1:] and self._stage != 0:
            raise CannotCountError("After another modifier, a cap on rerolls can be counted only for one face.")
        # Which dice come first is chance, so those that qualify and stay are like new throws of those faces.
        many = f"count($, {chosen.test})"
        staying, again = f"(max({many}-{most}, 0)){custom_die(faces)}", f"(min({many}, {most})){self.die}"
        self._named(f"pool(only($, not ({chosen.test})), {staying}, {again})")

    def reroll_ranked(self, end: str, amount: int) -> None:
        other = "highest" if end == "l" else "lowest"
        self._named(f"pool({other}($, max(size($)-{amount}, 0)), (min(size($), {amount})){self.die})")

    def _exploding(self, chosen: FaceSet, mark: str, less: int = 0) -> str:
        faces = self._known_faces()
        if not any(map(chosen.holds, faces)):
            raise UnreadableError("No face of this die would explode. Name one of its faces.")
        if not (one := chosen.as_one(faces)):
            raise CannotCountError("Dice that explode on faces far apart cannot be counted. Name one run of faces.")
        value = min(max(one.value, faces[0]), faces[-1]) - less
        return f"{mark}{'' if one.sign == '=' else one.sign}{value}"

    def explode(self, chosen: FaceSet, mark: str = "!", *, rerolls_added_dice: bool = False) -> None:
        modifier = self._exploding(chosen, mark)
        if (rerolls_added_dice or not self._rerolls) and self._modify(_EXPLODE, modifier):
            self.size = self.size if mark == "!!" else None
        elif rerolls_added_dice:
            raise CannotCountError("These rerolls cannot be counted together with an explosion. Name one run of faces.")
        else:
            self._add(chosen, self.die + modifier)

    def penetrate(self, chosen: FaceSet) -> None:
        if self._stage != 0:
            raise CannotCountError("Penetrating dice cannot be counted together with a reroll. Leave one out.")
        self._add(chosen, custom_die([face - 1 for face in self.faces]) + self._exploding(chosen, "!", less=1))

    def explode_once(self, chosen: FaceSet | None, *, most: int | None = None) -> None:
        """Adds a die for each that qualifies, up to the `most`. With no faces chosen, any die will do."""
        many = f"count($, {chosen.test})" if chosen else "size($)"
        self._named(f"pool($, ({many if most is None else f'min({many}, {most})'}){self.die})")
        self.size = None

    def _add(self, chosen: FaceSet, die: str) -> None:
        name, first = next(self._names), self.text
        added = f"(count({name}, {chosen.test})){die}"
        self._becomes(f"(let {name} = {first}; pool({name}, {added}))")
        self._sum = self.text, f"(let {name} = {first}; {name} + {added})"
        self.size = None

    def limit(self, function: str, value: int) -> None:
        self._becomes(f"each({self.text}, {function}(face, {value}))")

    def pick(self, kind: str, amount: int) -> None:
        """Applies a keep or drop. `kind` is kh, kl, dh or dl."""
        keeps = kind[0] == "k"
        left = None if self.size is None else min(amount, self.size) if keeps else max(self.size - amount, 0)
        self.has_odd_count |= not amount or amount > (self.size or self._first_size or amount) - (not keeps)
        if (keeps and self.size is not None and amount > self.size) or (not keeps and not amount):
            return
        is_plain = left or (left is None and self._stage != _PICK and 0 < amount < (self._first_size or 0) + keeps)
        if not (is_plain and self._modify(_PICK, f"{kind}{amount}")):
            end = "highest" if kind in ("kh", "dl") else "lowest"
            if keeps or left is not None:
                if not self._modify(_PICK, f"{kind}({amount})"):
                    self._becomes(f"{end}({self.text}, {amount if left is None else left})")
            elif not self._modify(_PICK, f"{kind}({amount})"):
                self._named(f"{end}($, max(size($)-{amount}, 0))")
        self.size = left

    def filter(self, chosen: FaceSet, *, keeps: bool) -> None:
        self._becomes(f"only({self.text}, {chosen.test if keeps else f'not ({chosen.test})'})")
        self.size = None

    def counted(self, successes: FaceSet, failures: FaceSet | None = None) -> str:
        if failures:
            return self.scored(f"({successes.test}) - ({failures.test})")
        if self.die and self._stage is not None and (one := successes.as_one(self.faces)):
            return f"{self.text}cs{one.sign}{one.value}"
        return f"count({self.text}, {successes.test})"

    def scored(self, value: str) -> str:
        return f"sum(each({self.text}, {value}))"
