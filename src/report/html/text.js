// Text and elements. Whatever comes from a run reaches the page as a text node, never as markup.
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function choiceIn(id) {
  return /** @type {HTMLInputElement} */ (byId(id)).value;
}

/**
 * Spells out control characters, overrides of direction and the stand-ins of base/text.h.
 * @param {string} text
 */
function printable(text) {
  // eslint-disable-next-line no-control-regex
  const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\u{10f7fd}-\u{10fffd}]/gu;
  return text.replace(/\r\n/g, "\n").replace(hidden, (character) => {
    const code = character.codePointAt(0) || 0;
    const unit = code === 0x10f7fd ? 0 : code > 0x10f7fd ? code - 0x10f7fe + 0xd800 : code;
    return "\\u" + unit.toString(16).toUpperCase().padStart(4, "0");
  });
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return element;
}

/**
 * @param {string} className
 * @param {string} label
 * @param {() => void} act
 */
function makeButton(className, label, act) {
  const button = make("button", className, label);
  button.addEventListener("click", act);
  return button;
}

/** @param {number} usec */
function duration(usec) {
  const seconds = Math.round(usec / 1e6);
  const two = (/** @type {number} */ count) => String(Math.floor(count)).padStart(2, "0");
  if (usec < 999500) return `${Math.round(usec / 1e3)} ms`;
  if (usec < 59.95e6) return `${(usec / 1e6).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h${two((seconds / 60) % 60)}m`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Shows a long list a page at a time. Returns the function that takes a new list.
 * @template Item
 * @param {HTMLElement} holder
 * @param {HTMLElement} more
 * @param {number} pageSize
 * @param {(item: Item) => HTMLElement} render
 */
function pager(holder, more, pageSize, render) {
  /** @type {Item[]} */
  let items = [];
  const addPage = () => {
    const from = holder.children.length;
    const page = items.slice(from, from + pageSize).map(render);
    holder.append(...page);
    more.hidden = holder.children.length >= items.length;
    return page[0];
  };
  more.addEventListener("click", () => {
    const first = addPage().querySelector("summary, button");
    /** @type {HTMLElement} */ (first).focus();
  });
  return (/** @type {Item[]} */ list) => {
    items = list;
    holder.replaceChildren();
    addPage();
  };
}
