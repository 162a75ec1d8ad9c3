// registry-lakehouse site: reads the pointer once, so that a visit stays within one release.

function loadStyles(href) {
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
  document.head.append(link);
  return new Promise((onload, onerror) => Object.assign(link, { onload, onerror }));
}

try {
  const pointer = await (await fetch("current.json", { cache: "no-cache" })).json();
  const release = new URL(`${pointer.release}/`, location.href);
  const styles = ["libraries/leaflet/leaflet", "app/page", "app/charts", "app/map/map"];
  const [app] = await Promise.all([
    import(new URL("app/main.js", release)),
    ...styles.map((path) => loadStyles(new URL(`${path}.css`, release))),
  ]);
  await app.start();
} catch (error) {
  console.error(error);
  const message = document.getElementById("starting");
  message.setAttribute("role", "alert");
  message.textContent =
    "The site's data could not be loaded. Reload the page. If the site is yours, " +
    "`registry-lakehouse run` publishes it again.";
}
