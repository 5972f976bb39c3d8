// Lights a VRM model and points a camera at its head and shoulders.

import { boxOf, fillParent, solidBoxes, within } from "./boxes.js";

const FIELD_OF_VIEW = 20;
const SOFTWARE_RENDERER = /swiftshader|llvmpipe|software|basic render/i;
// The page shares its cores with the models, and without a graphics card those cores draw every pixel.
const BUDGETS = {
  hardware: { pixels: 1_000_000, framesPerSecond: 30 },
  software: { pixels: 200_000, framesPerSecond: 12 },
};
const MAX_PIXEL_RATIO = 1.5;
const SAMPLES_PER_MESH = 3000;

function budgetFor(context) {
  const names = context.getExtension("WEBGL_debug_renderer_info");
  const name = context.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER);
  return SOFTWARE_RENDERER.test(name) ? BUDGETS.software : BUDGETS.hardware;
}

/** The box around whatever lies above the head's joint. Bones alone say nothing of how large a head is. */
function measureHead({ Box3, Vector3 }, vrm, joint) {
  const box = new Box3().expandByPoint(joint);
  const point = new Vector3();
  vrm.scene.traverseVisible((mesh) => {
    const count = mesh.isMesh ? mesh.geometry.attributes.position.count : 0;
    for (let index = 0; index < count; index += Math.ceil(count / SAMPLES_PER_MESH)) {
      mesh.getVertexPosition(index, point).applyMatrix4(mesh.matrixWorld);
      if (point.y >= joint.y) box.expandByPoint(point);
    }
  });
  // With nothing up there, take the head to be a person's: a seventh of the height below it.
  if (box.max.y === joint.y) box.expandByScalar(Math.abs(joint.y) / 14 || 0.1).max.y += Math.abs(joint.y) / 14;
  return box;
}

export class VrmStage {
  #renderer;
  #scene;
  #camera;
  #budget;
  #view;
  #headJoint;
  #eyes;
  #headWidth;
  #size = "";

  /** @param {object} three The bundled libraries. The model must already stand as it will be shown. */
  constructor(three, layer, vrm) {
    const canvas = fillParent(document.createElement("canvas"));
    // The drawing is kept so that its outline can be read between frames.
    const options = { alpha: true, antialias: true, preserveDrawingBuffer: true, powerPreference: "low-power" };
    const context = canvas.getContext("webgl2", options);
    if (!context) throw new Error("3D needs WebGL, which is turned off or missing in this browser");
    this.#budget = budgetFor(context);
    this.#renderer = new three.WebGLRenderer({ canvas, context, ...options });
    this.#renderer.setClearColor(0, 0);
    this.#camera = new three.PerspectiveCamera(FIELD_OF_VIEW);
    const sun = new three.DirectionalLight(0xffffff, 0.65 * Math.PI);
    sun.position.set(0.4, 0.6, 1.5);
    this.#scene = new three.Scene().add(vrm.scene, sun, new three.AmbientLight(0xffffff, 0.35 * Math.PI));
    this.#measure(three, vrm);
    layer.append(canvas);
  }

  get maxFramesPerSecond() {
    return this.#budget.framesPerSecond;
  }

  render() {
    this.#fit();
    this.#renderer.render(this.#scene, this.#camera);
  }

  boxes() {
    const canvas = this.#renderer.domElement;
    const frame = boxOf(canvas);
    return solidBoxes(canvas).map((box) => within(frame, box));
  }

  head() {
    this.#fit();
    const frame = boxOf(this.#renderer.domElement);
    const eyes = this.#headJoint.localToWorld(this.#eyes.clone());
    const side = eyes.clone().setX(eyes.x + this.#headWidth);
    const [[x, y], [sideX]] = [eyes, side].map((point) => {
      point.project(this.#camera);
      return within(frame, [(1 + point.x) / 2, (1 - point.y) / 2, 0, 0]);
    });
    return { x, y, size: sideX - x };
  }

  dispose() {
    this.#renderer.dispose();
    // A browser allows only a few contexts, and would otherwise keep this one until it collects garbage.
    this.#renderer.forceContextLoss();
  }

  #measure(three, vrm) {
    this.#scene.updateMatrixWorld(true);
    const placeOf = (name) => vrm.humanoid.getRawBoneNode(name)?.getWorldPosition(new three.Vector3());
    const joint = placeOf("head");
    const box = measureHead(three, vrm, joint);
    const height = box.max.y - joint.y;
    const width = box.max.x - box.min.x;
    const shoulders = Math.min(placeOf("leftUpperArm")?.y ?? joint.y, joint.y);
    const [top, bottom] = [box.max.y + 0.16 * height, shoulders - 0.45 * height];
    this.#view = { x: joint.x, y: (top + bottom) / 2, z: box.max.z, height: top - bottom, width: 1.35 * width };
    const eyeLevel = placeOf("leftEye")?.y ?? joint.y + 0.35 * height;
    this.#headJoint = vrm.humanoid.getRawBoneNode("head");
    this.#eyes = this.#headJoint.worldToLocal(new three.Vector3(joint.x, eyeLevel, (joint.z + box.max.z) / 2));
    // Ears, hats and pigtails widen the box but not the face.
    this.#headWidth = Math.min(width, 0.95 * height);
  }

  #fit() {
    const [width, height] = ["clientWidth", "clientHeight"].map((name) => this.#renderer.domElement[name] || 1);
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO, Math.sqrt(this.#budget.pixels / (width * height)));
    const size = `${width} ${height} ${ratio}`;
    if (size === this.#size) return;
    this.#size = size;
    this.#renderer.setDrawingBufferSize(width, height, ratio);
    const view = this.#view;
    const aspect = width / height;
    const distance = Math.max(view.height, view.width / aspect) / (2 * Math.tan((FIELD_OF_VIEW * Math.PI) / 360));
    Object.assign(this.#camera, { aspect, near: distance / 10, far: distance * 10 });
    this.#camera.position.set(view.x, view.y, view.z + distance);
    this.#camera.updateProjectionMatrix();
    this.#camera.updateMatrixWorld();
  }
}
