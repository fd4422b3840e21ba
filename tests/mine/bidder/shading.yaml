_target_: shading.Shading
factor: 0.8
fault: null
