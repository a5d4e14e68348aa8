/** The first few names, and how many more there are. */
export function someOf(names: string[], most = 8): string {
  const rest = names.length > most ? [`${(names.length - most).toLocaleString()} more`] : [];
  return new Intl.ListFormat("en-GB").format([...names.slice(0, most), ...rest]);
}
