"""Model-based fitting of an object's part boxes, camera and colours to one photo.

`solve` is the entry point. The unknowns (`camera`, `parameters`) are found by robust least squares
(`least_squares`) on priors, labelled corners and edges (`priors`, `landmarks`, `lines`, `wireframe`), from
many starts (`camera_search`, `search`). Colours and textures are then read from the photo (`colors`,
`texture_projection`, `details`).

Distances in the image are in image units: pixels of the photo, scaled to a longer side of 900. Scores and
costs are log-probabilities, in nats.
"""
