// Numbers and words, for people.

const NUMBER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

export function amount(number: number): string {
  const isExtreme = number !== 0 && (Math.abs(number) < 0.005 || Math.abs(number) >= 1e12);
  return isExtreme ? number.toExponential(1) : NUMBER.format(number);
}

export function counted(count: number, noun: string): string {
  return `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function bytes(count: number): string {
  if (count < 10_000) return `${amount(count)} B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(2)} MB`;
}

export function signed(number: number): string {
  return (number > 0 ? "+" : "") + amount(number);
}

export function change(before: number, after: number): string {
  return before === 0 ? "" : `${signed(Math.round((1000 * (after - before)) / before) / 10 || 0)}%`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
