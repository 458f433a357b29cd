---
# For hosts of your own: copy this to inventory/hosts.yml. On DigitalOcean, Terraform writes that file.
# ansible_host is where SSH reaches a host, and trawlnet_address is where the other hosts do.
all:
  vars:
    ansible_user: root
  children:
    coordinators:
      hosts:
        big: { ansible_host: 203.0.113.10, trawlnet_address: 10.0.0.10 }
    databases:
      hosts:
        big:
    workers:
      hosts:
        small-1: { ansible_host: 203.0.113.11 }
        small-2: { ansible_host: 203.0.113.12 }
