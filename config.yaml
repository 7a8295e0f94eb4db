# Every setting, at its default. Copy this file, keep the lines you change, and pass it with --config.
# Options on the command line override it. Relative paths start from the working directory.
version: 1

# What `surveil run` watches when the command names no source: an address each, or for example
#   - address: rtsp://admin:${DOOR_PASSWORD}@192.168.1.20/stream1   # ${NAME} is an environment variable
#     name: door                   # in the log and in reports; otherwise the address without its password
#     start: 2026-03-14 09:00:00   # recordings only: local time of the first frame; otherwise the start of the run
#     lines: ...                   # its own zones, lines and masks, in place of those below
sources: []

# Points are [x, y] as shares of the picture: [0, 0] is its top left corner and [1, 1] its bottom right.
# They are compared with the centre of a face, so draw at head height.
zones: []   # Areas whose visits and dwell are counted: {name: till, points: [[0, 0], [0.4, 0], [0.4, 1], [0, 1]]}
lines: []   # {name: door, points: [[0, 0.5], [1, 0.5]]}. Drawn from left to right, downwards is "in"
masks: []   # Areas whose faces are ignored, such as a screen: [[0.8, 0], [1, 0], [1, 0.3], [0.8, 0.3]]

detector:
  model: default    # A shipped model's name, or a model file
  mode: full        # Which cascades run: upright, occlusion, multiview or full
  verify: true      # Check the cascades' faces with the verifier
  min_face: 24      # Narrowest face, in pixels. Larger is faster; smaller works by upscaling
  min_score: 0.5    # Lowest score that is reported, or can start a visit
  threads: null     # Size of the detector pool; null is one for each core
  angles: null      # Yaws of the turned cascades, in degrees; null is the model's own

capture:
  timeout: 5          # Seconds of silence after which a stream counts as lost
  max_retry_wait: 3   # Longest pause between attempts to reconnect, in seconds
  verify_tls: true    # Check the certificate of an rtsps or https source; SSL_CERT_FILE can name your own
  folder_fps: 25      # Frames a second of a folder of pictures

tracker:
  weak_score: 0.1        # A detection from here up to min_score can continue a visit, but not start one
  confirm_seconds: 0.1   # How long a clear face is seen before it counts; a doubtful one needs longer
  relink_seconds: 3      # A face hidden for longer than this is a new visit when it comes back
  static_seconds: 3      # A face that has never moved is marked static after this long; null counts such faces too
  full_scan: false       # Scan all of every frame, and not only around known faces and where the picture changed
  search_seconds: 0.2    # What changed is searched for new faces within this time
  refresh_seconds: 30    # And the whole picture this often

recordings:            # For `surveil scan`
  fps: 10              # Frames a second that are looked at; null is all of them
  chunk_seconds: 120   # A worker takes this much at a time, and a killed scan loses no more

log:
  db: surveil.db            # The SQLite log; null keeps none. Pictures and clips go to a folder beside it
  counts_only: false        # Store no picture of anyone
  clips: false              # Store the video around each visit, without encoding it again
  clip_margin: 3            # Seconds of video before and after a visit
  keep_days: null           # Delete pictures and clips older than this; null never does
  keep_megabytes: null      # Delete the oldest pictures and clips beyond this total; null never does
  min_free_megabytes: 500   # With less free disk, pictures and clips stop and counting goes on

mqtt:               # Needs the `mqtt` extra
  host: null        # The broker; null publishes nothing
  port: 1883        # Usually 8883 with TLS
  tls: false        # Encrypt, and check the broker's certificate
  username: null    # null connects without a login
  password: null    # ${NAME} reads it from the environment
  topic: surveil    # Events go to TOPIC/MACHINE/SOURCE/EVENT
  machine: null     # This machine's name in topics; null is its host name

metrics:            # Needs the `metrics` extra
  port: null        # Serve Prometheus metrics on this port; null serves none
  host: 127.0.0.1   # The address to listen on. There is no login
