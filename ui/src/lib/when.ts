// Times as people type them.
const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 7 * 86_400_000 };

/** "10m", "2 hours ago", "14:30", "2026-12-24 14:30". Undefined for anything else, and for the future. */
export function parseWhen(typed: string, now = new Date()): Date | undefined {
  const text = typed.trim().toLowerCase();
  const [, amount, unit] =
    /^(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?$/.exec(text) ?? [];
  if (unit) return valid(new Date(now.getTime() - Number(amount) * (UNITS[unit.charAt(0)] ?? NaN)), now);

  const [, date, hours, minutes, seconds = "00"] =
    /^(?:(\d{4}-\d\d-\d\d)[ t])?(\d\d?):(\d\d)(?::(\d\d))?$/.exec(text) ?? [];
  if (!hours) return undefined;
  const day = date ?? spell(now).slice(0, 10);
  const time = new Date(`${day}T${hours.padStart(2, "0")}:${minutes}:${seconds}`);
  // The browser takes 31 February for a day in March.
  if (!spell(time).startsWith(day)) return undefined;
  if (!date && time > now) time.setDate(time.getDate() - 1);
  return valid(time, now);
}

function valid(time: Date, now: Date): Date | undefined {
  return time <= now && time.getFullYear() >= 1970 ? time : undefined;
}

/** In a form that `parseWhen` reads. */
export function spell(time: Date): string {
  const two = (part: number): string => String(part).padStart(2, "0");
  const clock = [time.getHours(), time.getMinutes(), time.getSeconds()].map(two).join(":");
  return `${time.getFullYear()}-${two(time.getMonth() + 1)}-${two(time.getDate())} ${clock}`;
}
