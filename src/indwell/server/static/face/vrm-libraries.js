// No page loads this. `npm run build` bundles it, with all that it names, into ../vendor/vrm.js.

export { VRMLoaderPlugin, VRMUtils } from "@pixiv/three-vrm";
export { AmbientLight, Box3, DirectionalLight, PerspectiveCamera, Scene, Vector3, WebGLRenderer } from "three";
export { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
