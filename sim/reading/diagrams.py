"""Rewrites a ladder or a function block diagram as statements.

    |--| start |--+--|/ stop |--( motor )        motor := (start OR motor) AND NOT stop;
    |--| motor |--+

A box runs when its output is first needed. A function's output becomes a wire: an undeclared temporary.
"""

from __future__ import annotations

from collections import Counter, defaultdict

from msgspec import Struct, field

from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import boxes, networks, syntax
from plcgen.sim.reading.elements import Document, Element, child, children, flag, tag, vendor_data
from plcgen.sim.reading.parser import parse_body
from plcgen.sim.reading.rewriting import Rewriting, all_of, any_of, call, label, member, negation, store, truth, when
from plcgen.sim.reading.syntax import Expression, Statement

_TRIGGERS = {"rising": "__RISING", "falling": "__FALLING"}


def has_edges(diagram: Element) -> bool:
    """Tells whether a diagram needs variables of its own, which must be known before its POU is declared."""
    return any(each.get(name) in _TRIGGERS for each in diagram.iter("{*}*") for name in ("edge", "edgeIn", "edgeOut"))


class _Path(Struct):
    """What one coil, variable or pin has found on its way back to the rail."""

    power: dict[Element, Expression] = field(default_factory=dict)
    entered: set[Element] = field(default_factory=set)
    junctions: dict[str, Statement] = field(default_factory=dict)
    """These fill the wires of contacts that several branches share. They are put right before the reader."""
    is_delayed: bool = False
    """The boxes run at another time than the reader, so a function's result must be kept in the instance."""


class Diagram:
    def __init__(self, document: Document, pou: Rewriting, diagram: Element) -> None:
        self.document, self.pou = document, pou
        self.elements = children(diagram)
        self.by_id = {each.get("localId"): each for each in self.elements}
        self.connectors = {each.get("name", "").upper(): each for each in self.elements if tag(each) == "connector"}
        readers = (each for each in self.elements if tag(each) not in ("rightPowerRail", "vendorElement"))
        self.pins_read = Counter(networks.source_pin(wire) for each in readers for wire in each.iter("{*}connection"))
        self.times_read: Counter[str | None] = Counter(key for key, _ in self.pins_read.elements())
        self.statements: list[Statement] = []
        self.inputs: dict[Element, tuple[Expression | None, list[Element]]] = {}
        self.operands: dict[Element, Expression] = {}
        self.boxes: dict[Element, boxes.Box] = {}
        self.started: set[Element] = set()
        self.finished: set[Element] = set()
        self.latched: dict[Element | networks.Bypass, Expression] = {}
        self.continued: dict[Element, tuple[Expression | None, _Path]] = {}
        self.bypasses: dict[networks.Pin, list[networks.Bypass]] = defaultdict(list)

    def read(self) -> list[Statement]:
        for element in self.elements:
            if tag(element) not in networks.ELEMENTS:
                raise unsupported(self.document.at(element), f"<{tag(element)}> in a diagram")
        numbers = self.name_networks()
        bypassed = self.find_bypasses()
        ordered = networks.in_order(self.elements, numbers, self.document.dialect.draws_as_beremiz)
        for element in ordered:
            if element not in bypassed:
                self.run(element)
        for element in ordered:
            self.run(element)  # a branch that leads nowhere bypasses nothing
        return self.statements

    def name_networks(self) -> dict[Element, int]:
        numbers = networks.network_numbers(self.elements)
        self.document.parts |= {element: f"network {number}" for element, number in numbers.items()}
        return numbers

    def find_bypasses(self) -> set[Element]:
        """Returns the boxes that short-circuit evaluation can skip."""
        bypassed: set[Element] = set()
        for marker in (each for element in self.elements for each in vendor_data(element, "ldparallelbranch")):
            if marker.get("mode") == "sce" and self.document.dialect.latches_rungs:
                bypass, followed = networks.read_bypass(marker, self.by_id)
                self.document.follow(marker, followed)
                if bypass.plain and bypass.with_boxes:
                    self.bypasses[networks.source_pin(bypass.with_boxes[0])].append(bypass)
                    bypassed |= bypass.boxes
        return bypassed

    def condition(self, consumer: Element, delayed: bool) -> tuple[list[Statement], list[Statement], Expression]:
        """Reads a transition's wiring. Returns the calls of its boxes, what must precede its test, and the test."""
        self.statements, path = [], _Path(is_delayed=delayed)
        value = self.connected(consumer, path)
        value = self.modified(value, consumer, path)
        return self.statements, list(path.junctions.values()), value

    def run(self, element: Element) -> None:
        if element in self.started:
            return
        self.started.add(element)
        if tag(element) == "block":
            self.call(self.box(element))
        elif tag(element) == "label":
            self.statements.append(label(self.document.attribute(element, "label"), self.document.at(element)))
        else:
            self.consume(element)
        self.finished.add(element)

    def consume(self, element: Element) -> None:
        """Writes a coil, a variable, a jump or a return."""
        at, role, path = self.document.at(element), tag(element), _Path()
        side = "In" if role == "inOutVariable" else ""
        if (value := self.power(element, path) if role == "coil" else self.incoming(element, path)) is None:
            return
        value = self.modified(value, element, path, side)
        self.statements += path.junctions.values()
        if role in ("jump", "return"):
            jump = syntax.Jump(at, "GOTO" if role == "jump" else "RETURN", element.get("label", ""))
            self.statements.append(when(value, [jump]))
        elif (target := self.operand(element) if role == "coil" else self.document.written(element)) is None:
            pass
        elif (storage := element.get(f"storage{side}")) in ("set", "reset"):
            self.statements.append(when(value, [store(target, storage == "set")]))
        else:
            assignment = syntax.Assignment(at, [target], value)
            enabled = None if role == "coil" else self.enabled_by(element)
            self.statements.append(assignment if enabled is None else when(enabled, [assignment]))

    def enabled_by(self, variable: Element) -> Expression | None:
        """Returns the ENO of the box before a variable, which keeps its value while that is FALSE."""
        connections = children(variable, "connectionPointIn/connection")
        if len(connections) != 1 or (box := self.boxes.get(self.by_id[connections[0].get("refLocalId")])) is None:
            return None
        is_eno = networks.source_pin(connections[0])[1] == "ENO"
        return box.eno if box.has_enable and (not is_eno or self.document.dialect.draws_as_beremiz) else None

    def operand(self, element: Element) -> Expression:
        if (variable := self.operands.get(element) or self.document.written(element, "variable")) is None:
            raise Refusal(Code.SYNTAX, self.document.at(element), f"this {tag(element)} has no variable", "Name one.")
        self.operands[element] = variable
        return variable

    def connected(self, consumer: Element, path: _Path) -> Expression:
        if (value := self.incoming(consumer, path)) is None:
            message = f"this {tag(consumer)} is not connected"
            raise Refusal(Code.SYNTAX, self.document.at(consumer), message, "Draw a wire to its left side.")
        return value

    def incoming(self, consumer: Element, path: _Path) -> Expression | None:
        """Returns the value that reaches an element or a pin, after running the boxes that it comes from."""
        if consumer not in self.inputs:
            point = child(consumer, "connectionPointIn")
            written = None if point is None else self.document.written(point)
            self.inputs[consumer] = written, children(consumer, "connectionPointIn/connection")
        written, connections = self.inputs[consumer]
        return _in_parallel([written, self.joined(connections, path)])

    def joined(
        self, connections: list[Element], path: _Path, inside: networks.Bypass | None = None
    ) -> Expression | None:
        pins, values = set(map(networks.source_pin, connections)), []
        candidates = [bypass for pin in map(networks.source_pin, connections) for bypass in self.bypasses.get(pin, [])]
        for bypass in sorted(candidates, key=lambda each: -len(each.ends)):
            if bypass is not inside and bypass.ends <= pins:
                pins -= bypass.ends
                values.append(self.bypassing(bypass, path))
        others = (self.source(each, path) for each in connections if networks.source_pin(each) in pins)
        return _in_parallel([*values, *others])

    def bypassing(self, bypass: networks.Bypass, path: _Path) -> Expression:
        if bypass not in self.latched:
            self.joined(bypass.start, path)  # what comes before the branches runs in any case
            at = self.document.at(bypass.plain[0])
            self.latched[bypass] = wire = self.pou.wire(at)
            plain = self.joined(bypass.plain, path, bypass)
            self.statements.append(store(wire, plain or False))
            outer, self.statements = self.statements, []
            through_boxes = self.joined(bypass.with_boxes, path, bypass)
            outer.append(when(negation(wire), [*self.statements, store(wire, through_boxes or False)]))
            self.statements = outer
        return self.latched[bypass]

    def modified(self, value: Expression, element: Element, path: _Path | None, side: str = "") -> Expression:
        """Applies an element's negation and edge. `path` is the one that `value` came by, if any."""
        if flag(element, f"negated{side}"):
            value = syntax.Unary(self.document.at(element), "NOT", value)
        if (edge := element.get(f"edge{side}")) in _TRIGGERS:
            trigger = self.pou.hidden(_TRIGGERS[edge], self.document.at(element))
            if path:
                self.statements += path.junctions.values()
                path.junctions.clear()
            self.statements.append(call(trigger, {"CLK": value}))
            return member(trigger, "Q")
        return value

    def source(self, connection: Element, path: _Path) -> Expression | None:
        self.document.follow(connection)
        if (origin := self.by_id.get(self.document.attribute(connection, "refLocalId"))) is None:
            raise self.document.loose_end(connection)
        match tag(origin):
            case "leftPowerRail":
                return truth(True, self.document.at(connection))
            case "contact":
                return self.power(origin, path)
            case "coil":
                if len(children(origin, "connectionPointIn/connection")) > 1:
                    self.pou.uses.append(("coil that passes on parallel branches", self.document.at(origin)))
                return self.power(origin, path)
            case "block":
                return self.output(self.box(origin), connection, path)
            case "continuation":
                return self.continuation(origin, path)
            case "inVariable" | "inOutVariable" as role:
                value = self.document.written(origin)
                return value and self.modified(value, origin, None, "Out" if role == "inOutVariable" else "")
        message = f"a <{tag(origin)}> has no output"
        raise Refusal(Code.SYNTAX, self.document.at(connection), message, "Connect this to a variable or a box.")

    def power(self, element: Element, path: _Path) -> Expression:
        """Returns what leaves a contact or a coil.

        CODESYS computes that once. Beremiz reads the contacts again for each coil, which so sees the coils before it.
        """
        if known := self.latched.get(element) or path.power.get(element):
            return known
        if element in path.entered:
            raise _loop(self.document.at(element))
        path.entered.add(element)
        if tag(element) == "coil":
            value = self.connected(element, path)
        else:
            closed = self.modified(self.operand(element), element, None)
            before = self.connected(element, path)
            value = all_of(before, closed)
        if self.times_read[element.get("localId")] + (tag(element) == "coil") > 1:
            value = self.junction(value, element, path)
            if self.document.dialect.latches_rungs:
                self.latched[element] = value
        path.power[element] = value
        return value

    def junction(self, value: Expression, element: Element, path: _Path) -> Expression:
        """Puts a value that several elements read into a wire, so that its expression is written only once."""
        wire = self.pou.wire(self.document.at(element))
        if self.document.dialect.latches_rungs:
            self.statements.append(store(wire, value))
        else:
            path.junctions[wire.text] = store(wire, value)
        return wire

    def continuation(self, element: Element, path: _Path) -> Expression | None:
        at = self.document.at(element)
        if (connector := self.connectors.get(element.get("name", "").upper())) is None:
            raise Refusal(Code.SYNTAX, at, f"no connector is named '{element.get('name')}'", "Add one.")
        if connector not in self.continued:
            if connector in self.started:
                return self.feedback(connector, path, at)
            self.started.add(connector)
            own = _Path(is_delayed=path.is_delayed)
            if isinstance(value := self.incoming(connector, own), syntax.Binary):
                value = self.junction(value, connector, own)
            self.continued[connector] = value, own
        value, own = self.continued[connector]
        self.document.follow(element, len(own.junctions))
        path.junctions |= own.junctions
        return value

    def feedback(self, connector: Element, path: _Path, at: Position) -> Expression | None:
        """Follows a connector that is met again. That is right if the loop leads through an instance."""
        if connector in path.entered:
            raise _loop(at)
        path.entered.add(connector)
        value = self.incoming(connector, path)
        path.entered.remove(connector)
        return value

    def box(self, element: Element) -> boxes.Box:
        if element not in self.boxes:
            self.boxes[element] = boxes.Box(self.document, self.pou, element)
        return self.boxes[element]

    def output(self, box: boxes.Box, connection: Element, path: _Path) -> Expression | None:
        if box.instance is None or not networks.order(box.element):
            self.run(box.element)
        if box.instance is None and box.element not in self.finished:
            raise _loop(self.document.at(connection))
        if (pin := box.in_outs.get(networks.source_pin(connection)[1])) is not None:
            return self.feedback(pin, path, self.document.at(connection))
        pin = box.output_pin(connection)
        value = box.value(pin)
        if path.is_delayed and isinstance(value, syntax.Name):
            # An instance's ENO is TRUE before its first call.
            kept = self.pou.hidden("BOOL", value.at, truth(box.instance is not None, value.at))
            self.statements.append(store(kept, value))
            value = kept
        return self.modified(value, pin, None)

    def call(self, box: boxes.Box) -> None:
        inputs: list[syntax.Argument] = []
        junctions: dict[str, Statement] = {}
        for pin in box.inputs:
            if (value := self.incoming(pin, path := _Path())) is not None:
                value = self.modified(value, pin, path)
                inputs.append(syntax.Argument(self.document.at(pin), boxes.pin_name(pin), value))
                junctions |= path.junctions
        self.statements += junctions.values()
        # CODESYS writes the variable at a further output into the pin itself.
        outer, self.statements = self.statements, []
        for pin in box.outputs:
            for point in children(pin, "connectionPointOut"):
                if (target := self.document.written(point)) is not None:
                    value = self.modified(box.value(pin), pin, None)
                    self.statements.append(store(target, value))
        stores, self.statements = self.statements, outer
        code = vendor_data(box.element, "stcode")
        if code:
            text, at = self.document.text(code[0])
            stores = parse_body(text, at, self.pou.uses) + stores
        is_eno_read = (box.element.get("localId"), "ENO") in self.pins_read
        self.statements += box.call(inputs, stores, is_eno_read, has_code=bool(code))


def _in_parallel(values: list[Expression | None]) -> Expression | None:
    present = [each for each in values if each is not None]
    return any_of(*present) if present else None


def _loop(at: Position) -> Refusal:
    return Refusal(Code.SYNTAX, at, "this wire closes a loop", "Put a variable into the loop.")
