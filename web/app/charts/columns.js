import { svg } from "../dom.js";
import { brief, count, size } from "../format.js";
import { chart, PLOT, tick, verticalAxis } from "./frame.js";

const WIDEST_COLUMN = 44;
const LETTER_WIDTH = 8;

export const ringNote = (groups) =>
  groups.some(({ values }) => values.some((value) => typeof value === "string")) &&
  "A ring is a withheld count.";

/**
 * Each group has a `label` and one of `values` for each series. A `caveat` fades it, and a
 * `remark` is only in its tip.
 * A null takes no room, and reads as the series' `missing`.
 */
export function columns(title, groups, series) {
  const most = Math.max(5, ...groups.flatMap((group) => group.values.map(size)));
  return chart(title, series, (width) => {
    const [y, grid] = verticalAxis(most, width, brief);
    const pitch = (width - PLOT.left - 8) / groups.length;
    const tickWidth = (String(groups[0].label).length + 2) * LETTER_WIDTH;
    const every = Math.ceil(tickWidth / pitch);
    const marks = groups.map(({ label, values, caveat, remark }, index) => {
      const left = PLOT.left + index * pitch;
      const cells = values.map((value, place) => ({ ...series[place], value }));
      const said = cells.map(({ title, value, missing }) => `${title}: ${count(value ?? missing)}`);
      const known = cells.filter(({ value }) => value !== null);
      const thickness = Math.min((pitch * 0.8) / known.length, WIDEST_COLUMN);
      const column = ({ value, style }, place) => {
        const x = left + pitch / 2 + (place - known.length / 2) * thickness;
        return typeof value === "string"
          ? svg("circle", { class: "withheld", cx: x + thickness / 2, cy: y(0) - 4, r: 2 })
          : svg("rect", {
              class: `${style}${caveat ? " faded" : ""}`,
              x,
              y: y(size(value)),
              width: thickness,
              height: y(0) - y(size(value)),
            });
      };
      return svg(
        "g",
        { "data-tip": [label, ...said, caveat, remark].filter(Boolean).join("\n") },
        svg("rect", { class: "reach", x: left, y: 0, width: pitch, height: PLOT.bottom }),
        known.map(column),
        (groups.length - 1 - index) % every === 0 &&
          tick(Math.min(left + pitch / 2, width - tickWidth / 3), label),
      );
    });
    return [PLOT.height, [grid, marks]];
  });
}
