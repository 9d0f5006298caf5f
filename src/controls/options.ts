export interface Option {
  value: string;
  label?: string;
  description?: string;
}

/** A cluster may have thousands of jobs, and a menu draws every option that it is given. */
const shown = 100;

/** Returns the options that match what was typed, best first, so that Enter takes the one that is meant. */
export function search(options: Option[], typed: string): Option[] {
  const wanted = typed.trim().toLowerCase();
  const rank = ({ value, label = value, description = '' }: Option): number => {
    const name = label.toLowerCase();
    const tests = [name === wanted, name.startsWith(wanted), name.includes(wanted)];
    return [...tests, description.toLowerCase().includes(wanted)].indexOf(true);
  };
  return options
    .map((option) => ({ option, rank: rank(option) }))
    .filter((match) => match.rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .slice(0, shown)
    .map(({ option }) => ({ label: option.value, ...option }));
}
