/** Labels are kept as typed, and match whatever their case, outer spaces or Unicode composition. */
export function labelKey(label: string): string {
  return label.trim().toLowerCase().normalize();
}
