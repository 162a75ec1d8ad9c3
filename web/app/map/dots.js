// Tens of thousands of towns on one canvas. A Leaflet layer for each would take seconds.

// Where there are many dots, the smallest must be specks, or they would paint a country over.
const SPECKS = [
  { from: 10_000, radius: 0.45 },
  { from: 2_000, radius: 0.7 },
  { from: 0, radius: 1.3 },
];
const REACH = 8;

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export class Dots {
  #map;
  #canvas;
  #dots = [];
  #drawn = [];
  #marked;

  constructor(map) {
    this.#map = map;
    const pane = map.createPane("dots");
    // Leaflet sizes, moves and clears this canvas, and sets it to the map's layer points.
    L.canvas({ pane: "dots", padding: 0.25 }).addTo(map).on("update", () => this.draw());
    const canvas = pane.querySelector("canvas");
    // After a jump Leaflet leaves it between two pixels, which blurs the names.
    map.on("viewreset", () => L.DomUtil.setPosition(canvas, L.DomUtil.getPosition(canvas)));
    this.#canvas = canvas;
  }

  /** Each has a `town`, a `fill`, an `area` from 0 to 1, and perhaps the larger area of a `ring`. */
  show(dots, marked) {
    const { CRS, latLng } = L;
    // Large dots lie on small ones, or the villages around a city would hide it.
    const order = (dot) => dot.ring ?? dot.area;
    this.#dots = dots.toSorted((a, b) => order(a) - order(b));
    for (const { town } of dots) {
      town.point ??= CRS.EPSG3857.latLngToPoint(latLng(town.latitude, town.longitude), 0);
    }
    this.#marked = marked;
    this.draw();
  }

  radius(area) {
    const growth = 1.32 ** (this.#map.getZoom() - 4);
    const speck = SPECKS.find(({ from }) => this.#dots.length >= from);
    const smallest = Math.min(growth * speck.radius, 4);
    return Math.max(Math.min(19 * growth, 90) * Math.sqrt(area), smallest);
  }

  draw() {
    const map = this.#map;
    const pen = this.#canvas.getContext("2d");
    const corner = L.DomUtil.getPosition(this.#canvas);
    const { offsetWidth: width, offsetHeight: height } = this.#canvas;
    const origin = map.getPixelOrigin();
    const scale = 2 ** map.getZoom();
    const colours = new Map();
    const paint = (name) => colours.get(name) ?? colours.set(name, colour(name)).get(name);
    const circle = (x, y, radius) => {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    };
    pen.clearRect(corner.x, corner.y, width, height);
    pen.lineWidth = 0.8;
    this.#drawn = [];
    for (const dot of this.#dots) {
      const x = dot.town.point.x * scale - origin.x;
      const y = dot.town.point.y * scale - origin.y;
      if (x < corner.x || y < corner.y || x > corner.x + width || y > corner.y + height) continue;
      const radius = this.radius(dot.area);
      this.#drawn.push({ dot, x, y, radius });
      pen.globalAlpha = 0.72;
      pen.fillStyle = paint(dot.fill);
      circle(x, y, radius);
      pen.fill();
      pen.globalAlpha = 1;
      if (radius > 3) {
        pen.strokeStyle = paint("land");
        pen.stroke();
      }
      if (dot.ring && this.radius(dot.ring) > radius + 0.5) {
        pen.strokeStyle = paint("s2");
        circle(x, y, this.radius(dot.ring));
        pen.stroke();
      }
    }
    this.#label(pen);
  }

  #label(pen) {
    const taken = [];
    pen.font = `500 12px ${getComputedStyle(document.body).fontFamily}`;
    pen.lineJoin = "round";
    pen.fillStyle = colour("ink");
    const named = this.#drawn.filter(({ dot }) => dot.area && dot.town.town_name).slice(-40).reverse();
    const marks = named.map(({ dot, ...where }) => ({ ...where, name: dot.town.town_name }));
    if (this.#marked) {
      const { latitude, longitude, town_name: name } = this.#marked;
      const { x, y } = this.#map.latLngToLayerPoint([latitude, longitude]);
      const radius = (this.#drawn.find(({ dot }) => dot.town === this.#marked)?.radius ?? 3) + 3;
      marks.unshift({ x, y, radius, name });
      Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 2 });
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.stroke();
    }
    Object.assign(pen, { strokeStyle: colour("land"), lineWidth: 3 });
    for (const { x, y, radius, name } of marks) {
      const [left, right] = [x + radius + 3, x + radius + 3 + pen.measureText(name).width];
      const collides = (box) => x - 24 < box.right && right + 24 > box.x && Math.abs(y - box.y) < 26;
      if (taken.some(collides)) continue;
      taken.push({ x, right, y });
      pen.strokeText(name, left, y + 4);
      pen.fillText(name, left, y + 4);
    }
  }

  /** The dot whose centre is nearest, among those that the pointer is on or close to. */
  at({ x, y }) {
    let [nearest, least] = [undefined, Infinity];
    for (const drawn of this.#drawn) {
      const distance = Math.hypot(drawn.x - x, drawn.y - y);
      if (distance < Math.max(drawn.radius, REACH) && distance / drawn.radius <= least) {
        [nearest, least] = [drawn.dot, distance / drawn.radius];
      }
    }
    return nearest;
  }
}
