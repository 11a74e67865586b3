# Plain lines on standard error, which read the same on a terminal and in a scheduler's log.
version: 1
disable_existing_loggers: false
formatters:
  plain:
    format: "%(asctime)s %(levelname)s %(message)s"
handlers:
  console:
    class: logging.StreamHandler
    formatter: plain
loggers:
  evensplit:
    level: INFO
  kedro.runner:
    level: INFO
root:
  handlers: [console]
  level: WARNING
