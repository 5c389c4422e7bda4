// Reads the binary data in the page. `columns.py` writes it and describes the packing.

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** Returns a table's values, row after row, in a typed array. */
async function unpack({ rows, width, step, planes, precise, data }) {
  const stream = new Blob([bytesOf(data)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const values = new (precise ? Float64Array : Float32Array)(rows * width);
  for (let column = 0; column < width; column++) {
    const first = column * planes * rows;
    let steps = 0;
    for (let row = 0; row < rows; row++) {
      const low = bytes[first + row];
      let high = 0;
      for (let plane = planes - 1; plane > 0; plane--) high = high * 256 + bytes[first + plane * rows + row];
      const size = high * 64 + (low >> 2);
      steps += low & 2 ? -size : size;
      values[row * width + column] = low & 1 ? NaN : steps * step;
    }
  }
  return values;
}

export async function unpackAll(tables) {
  const entries = Object.entries(tables).map(async ([name, table]) => [name, await unpack(table)]);
  return Object.fromEntries(await Promise.all(entries));
}
