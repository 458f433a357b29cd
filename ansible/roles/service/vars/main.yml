---
# The name of its unit and of its user. Two users, so that a worker on a coordinator's host learns nothing.
service_name: trawlnet-{{ service_role }}
