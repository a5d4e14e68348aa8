import type { JSX } from "preact";
import encodeQR from "qr";

/** Black on white in either theme, which every scanner reads. */
export function QrCode({ text }: { text: string }): JSX.Element {
  const data = encodeQR(text, "raw", { ecc: "low", border: 4 });
  const size = data.length;
  const path = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <svg
      class="qr"
      role="img"
      aria-label="QR code of the link"
      viewBox={`0 0 ${size} ${size}`}
      shape-rendering="crispEdges"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={path} fill="#000" stroke="none" />
    </svg>
  );
}
