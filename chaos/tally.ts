/** Counts by name. */
export class Tally extends Map<string, number> {
  count(name: string, times = 1): void {
    this.set(name, (this.get(name) ?? 0) + times);
  }

  get total(): number {
    return [...this.values()].reduce((sum, times) => sum + times, 0);
  }
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
