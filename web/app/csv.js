import { h } from "./dom.js";

const SOURCE = ["snapshot_date", "credit", "synthetic", "as_of", "unit"];

function field(value) {
  if (typeof value !== "string") return String(value ?? "");
  // A spreadsheet runs text that starts like a formula. Where its separator is a semicolon or a
  // tab, a cell can also start in the middle of ours.
  const inert = value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${inert.replaceAll('"', '""')}"`;
}

/** A file is read without its page, so it carries what the page says that the figures lack. */
const noteOf = ({ coverage, reason }, remark) =>
  [remark, coverage === "partly" && reason].filter(Boolean).join(" ");

export function downloadCsv(name, columns, rows, remark) {
  const lines = [
    ["country_code", ...columns, ...SOURCE, "note"],
    ...rows.map(({ source, ...row }) => [
      source.country_code,
      ...columns.map((column) => row[column]),
      ...SOURCE.map((column) => source[column]),
      noteOf(source, remark),
    ]),
  ];
  // Excel needs the byte order mark to read UTF-8.
  const text = `\ufeff${lines.map((line) => `${line.map(field).join(",")}\r\n`).join("")}`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  const prefix = rows.some((row) => row.source.synthetic) ? "synthetic-" : "";
  h("a", { href, download: `${prefix}${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
