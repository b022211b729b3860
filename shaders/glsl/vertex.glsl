// Compatibility-profile built-ins of the vertex stage. An input `ail_X` is Panda3D's `p3d_X`.

in vec4 ail_Vertex, ail_Color, ail_MultiTexCoord0, gl_MultiTexCoord1, gl_MultiTexCoord2, gl_MultiTexCoord3;
in vec4 gl_MultiTexCoord4, gl_MultiTexCoord5, gl_MultiTexCoord6, gl_MultiTexCoord7;
in vec3 gl_Normal;

// Redeclared because the driver's values would depend on the batch that contains the node.
in int gl_VertexID, gl_InstanceID;

vec4 gl_Vertex = ail_SmallDraw ? ail_ModelViewMatrix * ail_Vertex : ail_Vertex;
vec4 gl_Color = ail_InPixels ? ail_Color * ail_ColorScale : ail_Color;
vec4 gl_MultiTexCoord0 =
    ail_InPixels ? vec4(vec2(ail_MultiTexCoord0.x, 1.0 - ail_MultiTexCoord0.y) * ail_Page.xy, 0, 1) : ail_MultiTexCoord0;
vec4 gl_SecondaryColor = vec4(0, 0, 0, 1);
float gl_FogCoord;

vec4 ftransform() { return gl_ModelViewProjectionMatrix * gl_Vertex; }

// Outputs default to those of the fixed-function pipeline with lighting disabled.
vec4 gl_FrontColor = gl_Color;
vec4 gl_TexCoord[8] = vec4[8](
    gl_TextureMatrix[0] * gl_MultiTexCoord0, vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0));
vec4 gl_BackColor, gl_FrontSecondaryColor, gl_BackSecondaryColor, gl_ClipVertex;
float gl_FogFragCoord;
