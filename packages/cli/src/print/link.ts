import encodeQR from "qr";
import type { Output } from "../terminal/output.ts";

/** By whether the upper and the lower module are dark. Light ones are drawn, since most terminals are dark. */
const HALVES = ["█", "▀", "▄", " "];

function qrText(text: string, out: Output): string {
  const data = encodeQR(text, "raw", { ecc: "low", border: 2 });
  const size = data.length;
  if (size > out.width) return `Its QR code needs a terminal that is ${size} columns wide.`;
  const lines: string[] = [];
  for (let y = 0; y < size; y += 2) {
    const cells = data[y]?.map((upper, x) => HALVES[2 * Number(upper) + Number(!!data[y + 1]?.[x])]) ?? [];
    lines.push(out.paint("whiteOnBlack", cells.join("")));
  }
  return lines.join("\n");
}

/** A link for a browser, with its QR code. `reach` is what the host of its page can then read. */
export function linkText(link: string, reach: string, out: Output): string {
  const warning = `Whoever runs ${new URL(link).host} can then read ${reach}.`;
  return `\nOr, for a phone or a browser, this link. ${warning}\n\n  ${link}\n\n${qrText(link, out)}\n`;
}
