// WebGL: one program, one texture with many layers, and buffers of quads.

import { VERTEX_FLOATS } from "./mesh.js";
import { TILES } from "./tiles.js";

/** A layer's side, and their number. Those after the tiles are for pictures. */
export const [LAYER_PX, LAYERS] = [64, 64];
/** Where the haze begins and ends, from the focus. The server's default view is 64 m. */
export const HAZE_M = [34, 60];
/** The most quads that 16-bit indices reach. A longer buffer is drawn in parts. */
const BATCH = 16383;
const QUAD_BYTES = 4 * VERTEX_FLOATS * 4;
const SKY = [0.72, 0.86, 0.96];
const PAST_SKY = [0.8, 0.77, 0.7];

const VERTEX = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 tile;
layout(location = 2) in vec4 colour;
uniform mat3 axes;
uniform vec3 eye, focus;
uniform vec2 scale;
out vec3 place;
out vec4 tint;
out float haze;
void main() {
  vec3 seen = (position - eye) * axes;
  gl_Position = vec4(seen.xy * scale, seen.z * 1.005 - 1.0025, seen.z);
  haze = smoothstep(${HAZE_M[0]}.0, ${HAZE_M[1]}.0, distance(position.xz, focus.xz));
  place = tile;
  tint = colour;
}`;

const FRAGMENT = `#version 300 es
precision mediump float;
uniform mediump sampler2DArray tiles;
uniform vec3 sky;
uniform float age, opacity;
in vec3 place;
in vec4 tint;
in float haze;
out vec4 pixel;
void main() {
  vec3 colour = texture(tiles, place).rgb * tint.rgb;
  vec3 sepia = dot(colour, vec3(0.3, 0.55, 0.15)) * vec3(1.12, 1.0, 0.82);
  pixel = vec4(mix(mix(colour, sepia, age), sky, haze), tint.a * opacity);
}`;

/** @typedef {{buffer: WebGLBuffer | null, quads: number}} Model A mesh that the GPU holds. */

export class Renderer {
  #gl;
  #uniforms;
  /** @type {WebGLSync | null} */
  #lastFrame = null;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.canvas = /** @type {HTMLCanvasElement} */ (gl.canvas);
    const program = /** @type {WebGLProgram} */ (gl.createProgram());
    [VERTEX, FRAGMENT].forEach((source, stage) => {
      const type = [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER][stage];
      const shader = /** @type {WebGLShader} */ (gl.createShader(type));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    gl.useProgram(program);
    const names = ["axes", "eye", "focus", "scale", "sky", "age", "opacity"];
    this.#uniforms = Object.fromEntries(
      names.map((it) => [it, gl.getUniformLocation(program, it)]),
    );

    const corners = [0, 1, 2, 0, 2, 3];
    const index = (/** @type {number} */ n) => 4 * Math.floor(n / 6) + corners[n % 6];
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    const indices = new Uint16Array(6 * BATCH).map((_, n) => index(n));
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    for (const attribute of [0, 1, 2]) gl.enableVertexAttribArray(attribute);

    const texture = gl.TEXTURE_2D_ARRAY;
    gl.bindTexture(texture, gl.createTexture());
    gl.texStorage3D(texture, Math.log2(LAYER_PX) + 1, gl.RGBA8, LAYER_PX, LAYER_PX, LAYERS);
    gl.texParameteri(texture, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.texParameteri(texture, gl.TEXTURE_MIN_FILTER, gl.NEAREST_MIPMAP_NEAREST);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
      gl.texParameteri(texture, axis, gl.CLAMP_TO_EDGE);
    this.paint(0, TILES);

    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  }

  /**
   * Fills layers with images, each fitted whole on white.
   * @param {number} first @param {(HTMLCanvasElement | ImageBitmap)[]} images
   */
  paint(first, images) {
    const [gl, side] = [this.#gl, LAYER_PX];
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [side, side * images.length];
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.fillStyle = "white";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    images.forEach((image, row) => {
      const scale = side / Math.max(image.width, image.height);
      const [width, height] = [image.width * scale, image.height * scale];
      [pen.imageSmoothingEnabled, pen.imageSmoothingQuality] = [scale < 1, "high"];
      pen.drawImage(image, (side - width) / 2, row * side + (side - height) / 2, width, height);
    });
    const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
    const [target, count] = [gl.TEXTURE_2D_ARRAY, images.length];
    gl.texSubImage3D(target, 0, 0, 0, first, side, side, count, gl.RGBA, gl.UNSIGNED_BYTE, data);
    gl.generateMipmap(target);
  }

  /**
   * @param {import("./mesh.js").Mesh} mesh @param {Model} model One to replace.
   * @returns {Model}
   */
  upload({ vertices }, model = { buffer: this.#gl.createBuffer(), quads: 0 }) {
    const gl = this.#gl;
    gl.bindBuffer(gl.ARRAY_BUFFER, model.buffer);
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.DYNAMIC_DRAW);
    return Object.assign(model, { quads: vertices.byteLength / QUAD_BYTES });
  }

  /** @param {Model} model */
  free(model) {
    this.#gl.deleteBuffer(model.buffer);
  }

  /** Whether the last frame is still being drawn. On a slow GPU, another would only add lag. */
  get isBusy() {
    const [gl, fence] = [this.#gl, this.#lastFrame];
    return !!fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED;
  }

  /**
   * @param {import("./camera.js").Camera} camera
   * @param {number} age From 0 to 1: how much it looks like an old photograph.
   * @param {{solid: Model[], me: Model, clear: Model[]}} models
   */
  draw({ lens, focus }, age, { solid, me, clear }) {
    const [gl, uniforms, canvas] = [this.#gl, this.#uniforms, this.canvas];
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [lens.width, lens.height].map((it) => Math.round(it * density));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    const [red, green, blue] = SKY.map((it, part) => it + (PAST_SKY[part] - it) * age);
    gl.uniformMatrix3fv(uniforms.axes, false, [...lens.right, ...lens.up, ...lens.ahead]);
    gl.uniform3fv(uniforms.eye, lens.eye);
    gl.uniform3fv(uniforms.focus, focus);
    gl.uniform2f(uniforms.scale, (2 * lens.pixels) / lens.width, (2 * lens.pixels) / lens.height);
    gl.uniform3f(uniforms.sky, red, green, blue);
    gl.uniform1f(uniforms.age, 0.55 * age);
    gl.clearColor(red, green, blue, 1);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

    this.#pass(solid, false, gl.LEQUAL, 1);
    // The player shows faintly through whatever hides them.
    this.#pass([me], true, gl.GREATER, 0.4);
    this.#pass([me], false, gl.LEQUAL, 1);
    this.#pass(clear, true, gl.LEQUAL, 1);
    gl.deleteSync(this.#lastFrame);
    this.#lastFrame = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  }

  /**
   * @param {Model[]} models @param {boolean} isClear
   * @param {number} depthTest @param {number} opacity
   */
  #pass(models, isClear, depthTest, opacity) {
    const gl = this.#gl;
    isClear ? gl.enable(gl.BLEND) : gl.disable(gl.BLEND);
    gl.depthMask(!isClear);
    gl.depthFunc(depthTest);
    gl.uniform1f(this.#uniforms.opacity, opacity);
    for (const { buffer, quads } of models) {
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      for (let first = 0; first < quads; first += BATCH) {
        [3, 3, 4].forEach((floats, attribute) => {
          const offset = first * QUAD_BYTES + 12 * attribute;
          gl.vertexAttribPointer(attribute, floats, gl.FLOAT, false, 4 * VERTEX_FLOATS, offset);
        });
        gl.drawElements(gl.TRIANGLES, 6 * Math.min(BATCH, quads - first), gl.UNSIGNED_SHORT, 0);
      }
    }
  }
}
