// Compatibility-profile built-ins of the geometry and tessellation stages. They are copied to the outputs of each emitted vertex.

vec4 gl_FrontColor = vec4(1.0), gl_BackColor, gl_FrontSecondaryColor, gl_BackSecondaryColor, gl_TexCoord[8];
float gl_FogFragCoord;
