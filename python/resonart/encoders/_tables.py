"""A table's numbers, dates and categories as features."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar, Literal

import numpy as np

from resonart._engine.matrix import has_gaps
from resonart._engine.threads import default_threads
from resonart._messages import InputError, listed, quoted
from resonart._origin import Packed
from resonart._types import Data, Floats
from resonart.encoders._base import Encoder, stored_encoder
from resonart.encoders._dates import shown_date
from resonart.encoders._features import Feature, features_of, values_of
from resonart.encoders._inputs import is_features
from resonart.encoders._numbers import Decimal
from resonart.encoders._profile import Profile
from resonart.encoders._roles import Asked, assign_roles
from resonart.encoders._vectors import bits_of, vectors_of
from resonart.encoders._vocabulary import Vocabulary, normalised
from resonart.files.cells import Column, key, name_of, same_label
from resonart.files.frames import Frame
from resonart.files.header import is_number
from resonart.files.scratch import slices, stacked

PERCENTILES = np.linspace(0, 1, 101)
#: Rows are filled a column at a time, so a block should fit the cache.
BLOCK_CELLS, FEWEST_BLOCK_ROWS = 2**18, 1024


@stored_encoder
class TableEncoder(Encoder):
    """Turns a frame's numbers, dates and categories into features, and fills its gaps.

    Ids, names, codes and free text are left out. A column of vectors, if there is one, is the
    features by itself. ``features_`` says how each column is read, and ``left_out_`` why not.

    Parameters
    ----------
    columns, ignore : list of str, optional
        The columns to use, or to leave out.
    one_hot : bool
        Codes every column of text as categories or, if there is none, every column.
    scale : {"log", "quantile"}, optional
        For money, counts and the like.
    missing : {"fill", "refuse"}
        A missing number gets its column's median, and a missing category is a category.
    decimal : {"point", "comma"}, optional
    date_format : str, optional
        As strptime has it. Both are needed only where the values could be read in two ways.
    packed : {"big", "little"}, optional
        If a column of vectors holds packed bits, their order.

    Examples
    --------
    >>> table = {"id": [7, 8, 9], "price": ["$1,200", None, "$900"], "kind": ["a", "b", "a"]}
    >>> encoder = TableEncoder().fit(table)
    >>> encoder.get_feature_names_out().tolist()
    ['price', 'kind=a', 'kind=b']
    >>> encoder.transform(table).toarray()[1].tolist()
    [1050.0, 0.0, 1.0]
    """

    columns: list[str] | None = None
    _: KW_ONLY
    ignore: list[str] | None = None
    one_hot: bool = False
    scale: Literal["log", "quantile"] | None = None
    missing: Literal["fill", "refuse"] = "fill"
    decimal: Decimal | None = None
    date_format: str | None = None
    packed: Packed | None = None

    _learns: ClassVar = {
        "features_": list[Feature],
        "categories_": list[str],
        "left_out_": dict[str, str],
        "_has_names": bool,
        "_caption": str | None,
    }
    _input = "a table"

    # Fitting.

    def _fit(self, frame: Frame, is_whole: bool) -> None:
        if frame.matrix is None:
            asked = Asked(
                columns=self.columns,
                ignore=self.ignore,
                one_hot=self.one_hot,
                date_format=self.date_format,
                is_whole=is_whole,
            )
            roles = assign_roles(frame, asked, is_table=True)
            features = features_of(
                roles.used, is_whole, self.decimal, self.date_format, self.packed
            )
            columns = list(roles.used)
            others = {column.name: role for column, role in roles.others.items()}
            caption = name_of(roles.caption)
        else:
            features = _by_number(frame.matrix.shape[1])
            columns, others, caption = [], {}, None
        if self.scale and features[0].role == "vector":  # Then each of its numbers is a column.
            frame, columns = _with_vectors(frame, features[0], columns[0]), []
            features += _by_number(features[0].width)
        categories = set()
        for feature, column in zip(features, columns if is_whole else [], strict=False):
            if feature.role == "category":
                categories |= {names[-1] for names in self._categories(feature, column)[0]}
        if is_whole:
            self._measure(
                features if columns else [f for f in features if f.role == "number"], columns, frame
            )
        self.features_, self.categories_, self.left_out_ = features, sorted(categories), others
        self._has_names, self._caption = (
            features[0].role == "vector" or frame.matrix is None,
            caption,
        )

    def _measure(self, features: list[Feature], columns: list[Column], frame: Frame) -> None:
        def measure(place: int) -> tuple[bool, bool]:
            """Gives whether it has a long tail, and whether its last row is the others' sum."""
            feature = features[place]
            values = (
                values_of(feature, columns[place])
                if columns
                else frame.matrix[:, place].astype(float)
            )
            known = values[values == values] if not np.isnan(values).all() else np.zeros(1)
            with np.errstate(all="ignore"):
                is_total = np.isclose(known.sum() / 2, values[-1], 1e-3, 0)
                low, middle, upper, top = np.quantile(
                    known[:: len(known) // 2000 + 1], [0.01, 0.5, 0.75, 0.99]
                )
                if self.scale == "quantile":
                    feature.percentiles = np.quantile(known, PERCENTILES).tolist()
                # A column of ticks and blanks says yes and no.
                is_flag = len(known) < len(values) and low == top == 1 and (known == 1).all()
                feature.median = 0.0 if is_flag else float(np.median(known, overwrite_input=True))
                is_skewed = (
                    feature.role == "number"
                    and len(known) >= 50
                    and top - middle > 15 * (middle - low)
                    and top > upper > middle
                )
            return bool(is_skewed), bool(is_total)

        places = [
            place for place, feature in enumerate(features) if feature.role in ("number", "date")
        ]
        with ThreadPoolExecutor(default_threads() if frame.count > 2**14 else 1) as threads:
            found = list(threads.map(measure, places))
        skewed = [
            features[place].name for place, (is_so, _) in zip(places, found, strict=True) if is_so
        ]
        if skewed and not self.scale:
            frame.notes.add(
                f"long tails in {listed(skewed)}: try `scale='log'` or `scale='quantile'`"
            )
        # A spreadsheet's row of totals would pass for one more row, and a very odd one.
        for column in frame.columns if any(is_total for _, is_total in found) else []:
            if re.fullmatch(r"(grand )?totals?:?|sum", key(str(column.cells[-1]))):
                column[frame.count - 1 : frame.count].refuse(
                    [True], "marks a row of totals: remove that row"
                )

    # Encoding.

    def _encode(self, frame: Frame, learns: bool) -> Any:
        is_lone = not self._has_names and frame.matrix is None and len(frame.columns) == 1
        if is_lone and (width := Profile.of(frame.columns[0]).width):
            frame = _with_vectors(frame, Feature("", "vector", width=width), frame.columns[0])
        numeric, columns = (
            self._numeric,
            dict(zip(self._column_names(), self._columns(frame), strict=False)),
        )
        if self._holds_vectors:
            frame, columns = _with_vectors(frame, self.features_[0], *columns.values()), {}
        elif (
            frame.matrix is not None
            and not len(numeric) == len(self.features_) == frame.matrix.shape[1]
        ):
            width = frame.matrix.shape[1]
            raise frame.error(
                f"it has {width:,} features, but the model takes {len(self.features_):,} columns"
            )
        if (
            frame.matrix is not None
            and not self.scale
            and (self._holds_vectors or not has_gaps(frame.matrix))
        ):
            return frame.matrix
        vocabulary, gaps = (
            Vocabulary(self, self.categories_, len(numeric)),
            np.zeros(len(numeric), int),
        )

        def encoded(rows: slice) -> Any:
            numbers = np.empty((rows.stop - rows.start, len(numeric)))
            if frame.matrix is not None:
                numbers[:] = frame.matrix[rows]
            for place, feature in enumerate(numeric if columns else []):
                numbers[:, place] = values_of(feature, columns[feature.name][rows])
            gaps[:] += self._fill_and_scale(numbers, frame.places.part(rows))
            coded = [
                self._category_columns(feature, columns[feature.name][rows], vocabulary, frame)
                for feature in self.features_
                if feature.role == "category"
            ]
            if not coded:
                return numbers
            # Every row has an entry for each number, even a zero.
            places = np.column_stack(
                [np.broadcast_to(np.arange(len(numeric)), numbers.shape), *coded]
            )
            values = np.column_stack([numbers, np.ones((len(numbers), len(coded)))])
            return vocabulary.rows(
                values.ravel(), places.ravel(), places.shape[1] * np.arange(len(values) + 1)
            )

        rows = stacked(
            map(
                encoded,
                slices(frame.count, max(BLOCK_CELLS // len(self.features_), FEWEST_BLOCK_ROWS)),
            )
        )
        for place in map(int, np.flatnonzero(gaps)):
            name, median = (
                numeric[place].name,
                self._shown(numeric[place], float(numeric[place].median or 0), 6),
            )
            frame.notes.add(
                f"missing in {quoted(name)}: {gaps[place]:,}, filled with the median, {median}"
            )
        return vocabulary.finish(rows, learns, frame.notes) if self._grows else rows

    def _columns(self, frame: Frame) -> list[Column]:
        """By name or, where either side has no names, in order."""
        names = self._column_names()
        if frame.matrix is not None:
            return []
        if self._has_names and (frame.marks.has_names or len(frame.columns) != len(names)):
            return [frame.in_every_file(frame.column(name)) for name in names]
        if len(frame.columns) != len(names):
            raise frame.error(
                f"it has {len(frame.columns):,} features, but the model takes {len(names):,}"
            )
        return frame.columns

    def _fill_and_scale(self, numbers: Floats, places: Any) -> Any:
        """In place. Gives the number of gaps in each column."""
        numeric, is_gap = self._numeric, np.isnan(numbers)
        counts = is_gap.sum(axis=0) if is_gap.any() else np.zeros(len(numeric), int)
        for place in map(int, np.flatnonzero(counts)):
            if self.missing == "refuse" or numeric[place].median is None:
                reason = "" if self.missing == "refuse" else ", and the model knows no median"
                where, name = places.of(is_gap[:, place].argmax()), quoted(numeric[place].name)
                raise InputError(f"{where}: column {name} has a missing value{reason}")
            numbers[is_gap[:, place], place] = numeric[place].median
        if self.scale == "log":
            np.copysign(np.log1p(np.abs(numbers)), numbers, out=numbers)
        for place, feature in enumerate(numeric if self.scale == "quantile" else []):
            # A value that several percentiles share gets their middle.
            knots, owners, sizes = np.unique(feature.percentiles or [], False, True, True)
            numbers[:, place] = np.interp(
                numbers[:, place], knots, np.bincount(owners, PERCENTILES) / sizes
            )
        return counts

    def _categories(self, feature: Feature, column: Column) -> tuple[list[list[str]], Any]:
        """The spellings that each distinct value may have, the usual last; and each row's."""
        values, codes = column.distinct()
        for code, value in enumerate(values):
            if self.one_hot and is_number(value) and re.search(r"[.,]\d*[1-9]", value):
                fault = f"a measurement and no category: give `ignore={column.name!r}`"
                column.refuse(codes == code, "has {}, " + fault)
            if not value and self.missing == "refuse":
                column.refuse(codes == code, "has a missing value")
        # A model of format version 1 may know a whole number as 1.0.
        forms = ([v, f"{same_label(v)}.0", same_label(v)] if v else ["(missing)"] for v in values)
        return [[normalised(f"{feature.name}={form}") for form in some] for some in forms], codes

    def _category_columns(
        self, feature: Feature, column: Column, known: Vocabulary, frame: Frame
    ) -> Any:
        spellings, codes = self._categories(feature, column)
        is_gap = np.array([len(some) == 1 for some in spellings])[codes]
        frame.notes.tally(
            f"missing in {quoted(feature.name)}, which is a category", is_gap, column.places
        )
        return known.columns(
            next(filter(known.__contains__, some), some[-1]) for some in spellings
        )[codes]

    # For the model.

    @property
    def _numeric(self) -> list[Feature]:
        return [feature for feature in self.features_ if feature.role in ("number", "date")]

    @property
    def _grows(self) -> bool:  # type: ignore[override]
        return any(feature.role == "category" for feature in self.features_)

    @property
    def _holds_vectors(self) -> bool:  # type: ignore[override]
        return self.features_[0].role in ("vector", "bits")

    def _takes(self, X: Data) -> bool:
        if is_features(X):
            return len(self._numeric) == len(self.features_) and not hasattr(
                getattr(X, "matrix", X), "tocsr"
            )
        return not self._grows or list(getattr(X, "columns", [])) != self._names()

    def _column_names(self) -> list[str]:
        return [feature.name for feature in self.features_[: 1 if self._holds_vectors else None]]

    def _names(self) -> list[str] | None:
        names = [feature.name for feature in self._numeric] + self.categories_
        return names if self._has_names and not self._holds_vectors else None

    def _width(self) -> int:
        return (
            self.features_[0].width
            if self._holds_vectors
            else len(self._numeric) + len(self.categories_)
        )

    def _examples(self, frame: Frame) -> dict[str, Any]:
        return {"sentences": text.trimmed()} if (text := frame.find(self._caption)) else {}

    def _unscaled(self, feature: Feature, value: float) -> float:
        """In the table's own units again."""
        if self.scale == "log":
            return float(np.copysign(np.expm1(abs(value)), value))
        percentiles = feature.percentiles
        return float(np.interp(value, PERCENTILES, percentiles)) if percentiles else value

    def _shown(self, feature: Feature, value: float, digits: int = 10) -> str:
        if feature.role == "number":
            return f"{value:.{digits}g}"
        return shown_date(
            round(value) if digits < 10 and not feature.form.startswith(("%H", "%I")) else value
        )

    def _worded(self, conditions: dict[str, tuple[float, float]]) -> tuple[dict[str, Any], str]:
        """A rule's conditions in the table's units, and as "kind is a" or "kind is not b or c"."""
        conditions, tests = dict(conditions), []
        for place, feature in enumerate(self._numeric):
            if (name := feature.name if self._has_names else f"x{place}") in conditions:
                ends = conditions[name] = tuple(
                    self._unscaled(feature, end) for end in conditions[name]
                )  # type: ignore[assignment]
                low, high = (self._shown(feature, end) for end in ends)
                tests.append(f"{name} = {low}" if low == high else f"{low} <= {name} <= {high}")
        for feature in (feature for feature in self.features_ if feature.role == "category"):
            start = f"{feature.name}="
            lows = {
                n.removeprefix(start): low
                for n, (low, _) in conditions.items()
                if n.startswith(start)
            }
            if required := [value for value, low in lows.items() if low == 1]:
                tests.append(f"{feature.name} is {required[0]}")
            elif lows:
                tests.append(f"{feature.name} is not {' or '.join(lows)}")
        return conditions, " and ".join(tests)


def _by_number(width: int) -> list[Feature]:
    return [Feature(str(number), "number") for number in range(1, width + 1)]


def _with_vectors(frame: Frame, feature: Feature, column: Column) -> Frame:
    read = bits_of if feature.role == "bits" else vectors_of
    return replace(frame, matrix=read(column, feature.width, feature.form, frame.notes))
