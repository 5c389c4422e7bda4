// Wording of numbers, and building elements. Text from a capture only ever goes into text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Sets an element's text, leaving the page alone if it is the same. */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function fixed(value, digits) {
  return Number.isFinite(value)
    ? value
        .toFixed(digits)
        .replace(/^-(?=[0.]*$)/, "")
        .replace("-", "−")
    : "–";
}

export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** Writes seconds as 1:05.20. */
export function clock(seconds, digits) {
  const whole = Number(Math.abs(seconds).toFixed(digits));
  const rest = (whole % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${seconds < 0 && whole ? "−" : ""}${Math.floor(whole / 60)}:${rest}`;
}
