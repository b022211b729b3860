// Compatibility-profile built-ins of the fragment stage. The inputs are assigned before `main` runs.

vec4 gl_Color, gl_SecondaryColor, gl_TexCoord[8];
float gl_FogFragCoord;

layout(location = 0) out vec4 gl_FragColor, gl_FragData[8];
