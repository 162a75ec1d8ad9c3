// The map under the dots, and where it looks.

import "../../libraries/leaflet/leaflet.js";
import { h } from "../dom.js";
import { remember } from "../state.js";
import { colour } from "./dots.js";

// A register's first territory is its mainland, without the islands that would shrink it.
const mainlands = (countries) => countries.flatMap((country) => country.bounds[0] ?? []);

export function baseMap(element, catalog, outlines) {
  const map = L.map(element, {
    minZoom: 2,
    maxZoom: catalog.tiles ? 16 : 12,
    zoomSnap: 0.25,
    attributionControl: Boolean(catalog.tiles?.credit),
    maxBounds: [
      [-70, -200],
      [85, 200],
    ],
  }).setView([55, 5], 3);
  // Under the tiles, so that a map whose tiles fail still has its coasts.
  map.createPane("land").style.zIndex = 100;
  const style = () => ({ fillColor: colour("land"), fillOpacity: 1, color: colour("border"), weight: 0.7 });
  const renderer = L.canvas({ pane: "land", padding: 0.5 });
  const land = L.geoJSON(outlines, { style, renderer, interactive: false }).addTo(map);
  if (catalog.tiles) {
    // Leaflet takes the credit as HTML.
    const attribution = h("span", {}, catalog.tiles.credit).outerHTML;
    map.attributionControl?.setPrefix(false);
    L.tileLayer(catalog.tiles.url, { attribution }).addTo(map);
  }
  return { map, restyle: () => land.setStyle(style) };
}

/** Keeps the map's position and the address in step. */
export class Camera {
  #map;
  #shown;
  #isSteering = false;

  constructor(map) {
    this.#map = map;
    map.on("moveend", () => {
      if (this.#isSteering || !map.getContainer().isConnected) return;
      this.#shown = this.position;
      remember({ at: this.#shown });
    });
  }

  look({ state, countries }, town) {
    const map = this.#map;
    const at = (state.at ?? "").split("_").map(Number);
    const isGiven = at.length === 3 && at.every(Number.isFinite);
    const wanted = isGiven ? state.at : `${town?.town_id} ${countries.map(({ code }) => code)}`;
    const still = { animate: false };
    this.#isSteering = true;
    map.invalidateSize(still);
    if (wanted !== this.#shown) {
      const withData = countries.filter((country) => country.editions.length);
      const corners = mainlands(withData.length ? withData : countries);
      if (isGiven) map.setView(at.slice(0, 2), at[2], still);
      else if (town) map.setView([town.latitude, town.longitude], 8, still);
      else if (corners.length) map.fitBounds(corners, still);
    }
    this.#shown = wanted;
    this.#isSteering = false;
  }

  get position() {
    const { lat, lng } = this.#map.getCenter();
    return [lat.toFixed(3), lng.toFixed(3), this.#map.getZoom()].join("_");
  }
}
