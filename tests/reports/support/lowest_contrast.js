// The visible text that stands out least from what is behind it, by WCAG's contrast ratio.
() => {
  const luminance = (colour) => {
    const [red, green, blue] = colour
      .match(/[\d.]+/g)
      .map((channel) => channel / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const background = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : colour;
  };
  const hasText = (element) =>
    [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  const contrast = (element) => {
    const style = getComputedStyle(element);
    const colour = luminance(element instanceof SVGElement ? style.fill : style.color) + 0.05;
    const paper = luminance(background(element)) + 0.05;
    return { ratio: Math.max(colour / paper, paper / colour), element: element.outerHTML };
  };
  return [...document.body.querySelectorAll("*")]
    .filter((element) => hasText(element) && element.checkVisibility())
    .map(contrast)
    .reduce((lowest, next) => (next.ratio < lowest.ratio ? next : lowest));
};
