// Where a search's terms are in a text, without regard to case or Unicode form.

export interface Stretch {
  text: string;
  isMatch: boolean;
}

/** Decomposed, so that a text can be folded one letter at a time and each match traced back to its letters. */
function fold(text: string): string {
  return text.toLowerCase().replaceAll("ς", "σ").normalize("NFD");
}

export function termsOf(search: string | undefined): string[] {
  return (search ?? "").split(/\s+/).filter(Boolean).map(fold);
}

export function stretches(text: string, terms: string[]): Stretch[] {
  if (terms.length === 0) return [{ text, isMatch: false }];
  const letters = text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const folded = letters.map(fold);
  const whole = folded.join("");
  const owners = folded.flatMap((part, index) => Array<number>(part.length).fill(index));
  const matched = new Set<number>();
  for (const term of terms) {
    for (let at = whole.indexOf(term); at >= 0; at = whole.indexOf(term, at + 1)) {
      const end = at + term.length;
      // "e" is not found in "é".
      if (owners[end] !== owners[end - 1]) owners.slice(at, end).forEach((owner) => matched.add(owner));
    }
  }
  const found: Stretch[] = [];
  letters.forEach((letter, index) => {
    const last = found.at(-1);
    if (last?.isMatch === matched.has(index)) last.text += letter;
    else found.push({ text: letter, isMatch: matched.has(index) });
  });
  return found;
}

export function hasMatch(text: string, terms: string[]): boolean {
  return stretches(text, terms).some((stretch) => stretch.isMatch);
}
