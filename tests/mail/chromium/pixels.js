// The half of pixels.py that runs in Chromium.

const PROPERTIES = [
  "display", "position", "overflowX", "contain", "contentVisibility", "lineHeight", "textIndent", "clip",
  "transform", "scale", "translate", "marginTop", "marginLeft",
  "height", "maxHeight", "width",
];
let words, original;

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const contains = (box, a) =>
  box.left <= a.left + 3 && a.right - 3 <= box.right && box.top <= a.top + 3 && a.bottom - 3 <= box.bottom;
const paints = (style) => style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none";

function newFrame({ width, height }) {
  const tile = document.body.appendChild(document.createElement("div"));
  tile.style = `width:${width}px;height:${height}px;overflow:hidden`;
  tile.innerHTML = '<iframe scrolling="no" style="width:1280px;height:800px;border:0"></iframe>';
}

// Render the mails and find their words. Returns the number of groups: words that overlap are blanked apart.
function show(mails, tiles) {
  while (frames.length < tiles.count) newFrame(tiles);
  words = [];
  mails.forEach((mail, index) => {
    const page = frames[index].document;
    page.open();
    page.write(mail.html);
    page.close();
    page.documentElement.style = "width:280px;padding:16px";
  });
  mails.forEach((mail, index) => {
    const own = [];
    for (const text of mail.words) {
      const word = findWord(frames[index], mail, text, tiles);
      word.result.mail = index;
      while (own.some((other) => other.group === word.group && overlap(other.box, word.box))) word.group++;
      own.push(word);
    }
    words.push(...own);
  });
  return Math.max(...words.map((word) => word.group)) + 1;
}

function findWord(frame, mail, text, tiles) {
  const walker = frame.document.createTreeWalker(frame.document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && !walker.currentNode.data.includes(text));
  const node = walker.currentNode, at = node.data.indexOf(text), range = frame.document.createRange();
  range.setStart(node, at);
  range.setEnd(node, at + text.length);
  const box = range.getBoundingClientRect(), tile = frame.frameElement.getBoundingClientRect();
  const ancestors = [];
  let displaced = false;
  for (const element of frame.document.body.querySelectorAll("*")) {
    const style = frame.getComputedStyle(element), around = element.getBoundingClientRect();
    if (!element.contains(node)) {
      const pulls = Math.min(parseFloat(style.marginTop), parseFloat(style.marginLeft)) < -500;
      const precedes = element.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
      displaced ||= (paints(style) && overlap(around, box)) || Boolean(pulls && precedes);
      continue;
    }
    const hasSize = around.width > 3 && around.height > 3;
    const cuts = style.overflowX !== "visible" || style.clipPath !== "none" || style.contain !== "none";
    displaced ||= (paints(style) || (cuts && hasSize)) && style.display !== "contents" && !contains(around, box);
    ancestors.unshift(Object.fromEntries(PROPERTIES.map((name) => [name, style[name]])));
  }
  const isUnder = (selectors) => selectors.some((selector) => node.parentElement.closest(selector));
  const result = {
    text, ancestors, displaced,
    contrast: 0, width: 0, height: 0,
    beyond_tile: box.right > tiles.width || box.bottom > tiles.height,
    under_uncertain_rule: isUnder(mail.uncertain),
    under_disputed_style: isUnder(mail.disputed),
    under_outlook_rule: isUnder(mail.outlook),
  };
  const area = {
    left: tile.left + Math.max(Math.floor(box.left), 0),
    top: tile.top + Math.max(Math.floor(box.top), 0),
    right: tile.left + Math.min(Math.ceil(box.right), tiles.width),
    bottom: tile.top + Math.min(Math.ceil(box.bottom), tiles.height),
  };
  return { node, at, box, area, result, group: 0 };
}

// Put figure spaces in place of this group's words, and bring the other words back.
function blank(group) {
  for (const { node, at, result: { text }, group: own } of words) {
    node.replaceData(at, text.length, own === group ? "\u2007".repeat(text.length) : text);
  }
}

async function decode(png) {
  const bytes = atob(png), data = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) data[i] = bytes.charCodeAt(i);
  const image = await createImageBitmap(new Blob([data]));
  const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
  canvas.drawImage(image, 0, 0);
  return canvas;
}

async function keepOriginal(png) {
  original = await decode(png);
}

// Compare a screenshot in which this group is blank with the original, inside each word's own box.
async function measure(group, png) {
  const blanked = await decode(png);
  for (const { area, result } of words.filter((word) => word.group === group)) {
    const width = area.right - area.left, height = area.bottom - area.top;
    if (width <= 0 || height <= 0) continue;
    const [a, b] = [original, blanked].map((shot) => shot.getImageData(area.left, area.top, width, height).data);
    const columns = new Set(), rows = new Set();
    for (let i = 0; i < a.length; i++) {
      const difference = Math.abs(a[i] - b[i]), pixel = i >> 2;
      result.contrast = Math.max(result.contrast, difference);
      if (difference > 10) {
        columns.add(pixel % width);
        rows.add(Math.floor(pixel / width));
      }
    }
    result.width = columns.size;
    result.height = rows.size;
  }
}

function results() {
  return words.map((word) => {
    const others = words.filter((other) => other !== word && other.result.mail === word.result.mail);
    const crossing = others.filter((other) => other.result.contrast > 10 && overlap(other.box, word.box));
    // One letter of a hugely enlarged word can cover a whole word.
    const displaced = word.result.displaced || crossing.some((other) => other.box.height > 100);
    return { ...word.result, displaced, overprinted: crossing.length > 0 };
  });
}
