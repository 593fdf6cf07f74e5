"""What a person would see of a page."""

MARKUP = "<img src=x onerror=document.title='run'></svg>$x^$[red]"
SCREENS = [(1200, "light"), (1200, "dark"), (390, "light"), (390, "dark")]

_ILLEGIBLE = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = layers => {
    for (pen.fillStyle of layers) pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(value => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const probe = document.documentElement.appendChild(document.createElement("i"));
  probe.style.color = "Canvas";
  const canvas = getComputedStyle(probe).color, faults = new Set();
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode()) {
    const text = texts.currentNode, element = text.parentElement, style = getComputedStyle(element);
    const isShown = element.checkVisibility({visibilityProperty: true, opacityProperty: true});
    if (!text.data.trim() || !isShown || element.closest(".sr-only, .visually-hidden")) continue;
    range.selectNode(text);
    const box = range.getBoundingClientRect(), layers = [], fault = name => faults.add(`${name}: ${text.data}`);
    for (let one = element; one; one = one.parentElement) {
      const own = getComputedStyle(one), frame = one.getBoundingClientRect();
      layers.unshift(own.backgroundColor);
      const clips = own.overflowX != "visible" || !one.parentElement;
      const isCut = clips && (box.left < frame.left - 1 || box.right > frame.right + 1);
      if (isCut && !element.closest(".scrolls > :is(.sentence, .confusion)")) fault("cut off");
    }
    const matrix = element.getScreenCTM?.(), scale = matrix ? Math.hypot(matrix.a, matrix.b) : 1;
    if (parseFloat(style.fontSize) * scale < 11) fault("small");
    const paper = luminance([canvas, ...layers]), ink = luminance([matrix ? style.fill : style.color]);
    if (Math.max(paper / ink, ink / paper) < 4.5) fault("faint");
    if (element.matches("h1") && paper < ink != matchMedia("(prefers-color-scheme: dark)").matches) fault("theme");
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.add("the page scrolls sideways");
  return [...faults];
}"""


def use_screen(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)


def illegible(page):
    """Text that is under 11 px, under WCAG's contrast of 4.5, or cut off. Only drawings and matrices may scroll."""
    return page.evaluate(_ILLEGIBLE)


def fonts_of(page, selector):
    """The families that really drew the element's text."""
    tools = page.context.new_cdp_session(page)
    tools.send("DOM.enable")
    tools.send("CSS.enable")
    node = tools.send(
        "DOM.querySelector", {"nodeId": tools.send("DOM.getDocument")["root"]["nodeId"], "selector": selector}
    )
    return {font["familyName"] for font in tools.send("CSS.getPlatformFontsForNode", node)["fonts"]}
