export function seeded(seed: string): (below: number) => number;
